"""Hierarchical Poisson factorization (Gopalan, Hofman and Blei 2013), by coordinate ascent.

    activity  ξ_u ~ Gamma(0.3, 0.3)      θ_uk ~ Gamma(shape, ξ_u)
    popularity η_i ~ Gamma(0.3, 0.3)     β_ik ~ Gamma(shape, η_i)      y_ui ~ Poisson(θ_u · β_i)

Gamma takes a rate, and an unrated cell is a count of 0. Users and items are symmetric, so a
sweep is one half-step, called twice with the roles swapped.
"""

from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, RatingMatrix, Rows
from clicklens.recsys.models.base import Fit, Training
from clicklens.recsys.models.factorization import predict
from clicklens.recsys.models.poisson import (
    JITTER,
    PoissonFactorization,
    exp_digamma,
    expect_counts,
    padded,
    sweep_work,
)
from clicklens.settings.recsys import HpfSettings

ACTIVITY_SHAPE = ACTIVITY_RATE = 0.3


class Hpf(PoissonFactorization):
    summary = "hierarchical Poisson factorization, which learns tastes from what users choose"
    validates = True

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {
            "factors": Axis((4, 8, 16, 32, 64, 128, 256, 512), 64 if ratings.is_large else 16),
            "shape": Axis((0.05, 0.1, 0.3, 0.6, 1.0, 2.0), 0.3),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: HpfSettings) -> float:
        return settings.sweeps * sweep_work(ratings, settings.factors)

    @classmethod
    def fit(cls, training: Training, settings: HpfSettings) -> Fit[Self]:
        posterior = HpfPosterior(training.ratings.counts, settings, training.seed)
        if training.validation is not None:
            return cls.ascend(posterior, training, settings.sweeps)
        bounds = []
        for sweep in range(1, settings.sweeps + 1):
            posterior.sweep()
            training.progress(sweep, settings.sweeps)
            # The bound costs several sweeps, so it is taken ever more rarely, and not in trials.
            if sweep.bit_count() == 1 or sweep == settings.sweeps:
                bounds.append((sweep, posterior.bound() / len(training.ratings)))
        model = cls.of(training.ratings, *posterior.means())
        return Fit(model, curves={"bound per rating": bounds})


class GammaFactors:
    """The Gamma posteriors of the users' factors and activities, or of the items'."""

    def __init__(self, rows: Rows, settings: HpfSettings, random: np.random.Generator) -> None:
        size = len(rows.starts) - 1, settings.factors
        self.rows, self.prior_shape = rows, settings.shape
        self.shape = settings.shape + JITTER * random.random(size, np.float32)
        self.rate = 1 + JITTER * random.random(size, np.float32)
        self.activity_shape = ACTIVITY_SHAPE + settings.factors * settings.shape
        self.activity_rate = np.full(size[0], self.activity_shape)
        self.weights, self._expected = padded(*size), padded(*size)
        self._take_expectations()

    def update(self, other: "GammaFactors") -> None:
        expect_counts(self.rows, self.weights, other.weights, self._expected)
        activity = self.activity_shape / self.activity_rate
        self.shape = self.prior_shape + self._expected[:, : len(self.total)]
        self.rate = activity.astype(np.float32)[:, None] + other.total.astype(np.float32)
        self._take_expectations()
        self.activity_rate = ACTIVITY_RATE + np.einsum("nk->n", self.mean).astype(float)

    def _take_expectations(self) -> None:
        self.mean = self.shape / self.rate
        self.total = np.einsum("nk->k", self.mean, dtype=float)
        self.weights[:, : len(self.total)] = exp_digamma(self.shape) / self.rate

    def divergence(self) -> float:
        """The expected log of this side's posterior over its prior."""
        activity = self.activity_shape / self.activity_rate[:, None]
        log_activity = digamma(self.activity_shape) - np.log(self.activity_rate[:, None])
        shape, rate = self.shape.astype(float), self.rate.astype(float)
        of_factors = _gamma_divergence(shape, rate, self.prior_shape, activity, log_activity)
        prior = ACTIVITY_SHAPE, ACTIVITY_RATE, np.log(ACTIVITY_RATE)
        return of_factors + _gamma_divergence(self.activity_shape, self.activity_rate, *prior)


class HpfPosterior:
    def __init__(self, counts: RatingMatrix, settings: HpfSettings, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.counts = counts
        self.users = GammaFactors(counts.by_user, settings, random)
        self.items = GammaFactors(counts.by_item, settings, random)

    def sweep(self) -> None:
        self.users.update(self.items)
        self.items.update(self.users)

    def means(self) -> tuple[Floats, Floats]:
        return self.users.mean, self.items.mean

    def bound(self) -> float:
        """The evidence lower bound, less the constant Σ log y!. No sweep lowers it."""
        users, items = self.users, self.items
        rated = self.counts.stars @ np.log(predict(self.counts, users.weights, items.weights))
        return float(rated - users.total @ items.total - users.divergence() - items.divergence())


def _gamma_divergence(
    shape: Floats | float,
    rate: Floats,
    prior_shape: float,
    prior_rate: Floats | float,
    log_prior_rate: Floats | float,
) -> float:
    """Σ KL(Gamma(shape, rate) ‖ prior), given the expectations of the prior's rate and its log."""
    terms = (shape - prior_shape) * digamma(shape) - gammaln(shape) + gammaln(prior_shape)
    terms = terms + prior_shape * (np.log(rate) - log_prior_rate) + shape * (prior_rate / rate - 1)
    return float(np.sum(terms))
