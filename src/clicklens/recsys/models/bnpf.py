"""Bayesian nonparametric Poisson factorization (Gopalan, Ruiz, Ranganath and Blei 2014).

A user has a budget s_u ~ Gamma(α, 1), and spends it on an endless row of factors by breaking a
stick: θ_uk = s_u v_uk Π_{j<k} (1 − v_uj) with v_uk ~ Beta(1, α). β_ik ~ Gamma(shape, shape).
The posterior holds each break as a point up to a truncation, and the prior beyond it. That tail
takes its share of every count as one more column of the factors.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from numba import prange
from scipy.special import digamma

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, RatingMatrix
from clicklens.recsys.models.base import Fit, Training
from clicklens.recsys.models.poisson import (
    JITTER,
    PoissonFactorization,
    exp_digamma,
    expect_counts,
    padded,
    sweep_work,
)
from clicklens.settings.recsys import BnpfSettings
from clicklens.threads import inlined, parallel_kernel

BUDGET_RATE = 1.0
FIRST_BREAK = 0.001
_TINY = 1e-12  # a floor on weights, which keeps single-precision products normal and fast


class Bnpf(PoissonFactorization):
    summary = (
        "Bayesian nonparametric Poisson factorization, which learns tastes and how many there are"
    )
    validates = True

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {
            "shape": Axis((0.05, 0.1, 0.3, 1.0, 3.0), 0.3),
            "factors": Axis((7, 15, 30, 60, 120, 200, 400), 200 if ratings.is_large else 60),
            "concentration": Axis((1.01, 1.1, 2.0, 5.0, 12.0, 30.0), 1.1),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: BnpfSettings) -> float:
        return 0.6 * settings.sweeps * sweep_work(ratings, settings.factors + 1)  # it stops early

    @classmethod
    def fit(cls, training: Training, settings: BnpfSettings) -> Fit[Self]:
        posterior = BnpfPosterior(training.ratings.counts, settings, training.seed)
        fit = cls.ascend(posterior, training, settings.sweeps)
        spending = fit.model.user_factors[:, :-1] * fit.model.item_factors[:, :-1].sum(axis=0)
        return replace(fit, facts={"effective factors": float(effective_factors(spending))})


class BnpfPosterior:
    """Arrays of factors have one column more than the truncation: the tail."""

    def __init__(self, counts: RatingMatrix, settings: BnpfSettings, seed: int) -> None:
        random = np.random.default_rng(seed)
        (users, items), width = counts.shape, settings.factors + 1
        self.counts, self.alpha, self.prior = counts, settings.concentration, settings.shape
        self.totals = np.bincount(counts.users, counts.stars, users).astype(float)
        self.budget = np.full(users, self.alpha / BUDGET_RATE)
        breaks = FIRST_BREAK * (1 + JITTER * random.random((users, settings.factors)))
        left = np.cumprod(np.insert(1 - breaks, 0, 1, axis=1), axis=1)
        self.shares = (left * np.insert(breaks, settings.factors, 1, axis=1)).astype(np.float32)
        self.breaks = breaks
        self.item_means = np.ones((items, width), np.float32)
        self._user_weights, self._user_counts = padded(users, width), padded(users, width)
        self._item_weights, self._item_counts = padded(items, width), padded(items, width)
        self._item_weights[:, width - 1] = _tail_weight(self.alpha, self.prior)
        self._update_items(
            JITTER * random.random((items, width), np.float32),
            JITTER * random.random(settings.factors),
        )

    def sweep(self) -> None:
        width = self.shares.shape[1]
        np.maximum(self.shares, _TINY, out=self._user_weights[:, :width])
        users, items = self._user_weights, self._item_weights
        expect_counts(self.counts.by_user, users, items, self._user_counts)
        expect_counts(self.counts.by_item, items, users, self._item_counts)
        supply = np.einsum("ik->k", self.item_means, dtype=float)
        state = self.budget, self.breaks, self.shares
        _update_users(self.alpha, self._user_counts, self.totals, supply, *state)
        exposure = np.einsum("u,uk->k", self.budget, self.shares[:, :-1])
        self._update_items(self._item_counts, exposure)

    def means(self) -> tuple[Floats, Floats]:
        return self.budget.astype(np.float32)[:, None] * self.shares, self.item_means.copy()

    def _update_items(self, counts: Floats, exposure: Floats) -> None:
        rate = (self.prior + exposure).astype(np.float32)
        shape = self.prior + counts[:, : len(rate)]
        self.item_means[:, :-1] = shape / rate
        self._item_weights[:, : len(rate)] = exp_digamma(shape) / rate


def effective_factors(spending: Floats) -> int:
    """How many factors are among those that cover 95% of some user's expected counts."""
    ordered = np.sort(spending, axis=1)[:, ::-1]
    covered = np.cumsum(ordered, axis=1)
    last_needed = (covered < 0.95 * covered[:, -1:]).sum(axis=1, keepdims=True)
    smallest = np.take_along_axis(ordered, last_needed, axis=1)
    return int((spending >= smallest).any(axis=0).sum())


def _tail_weight(alpha: float, shape: float) -> float:
    """Σ exp E log (share x β) over all factors past the truncation, per unit of stick left."""
    first = np.exp(digamma(1) - digamma(1 + alpha) + digamma(shape)) / shape
    return float(first / -np.expm1(digamma(alpha) - digamma(1 + alpha)))


@parallel_kernel
def _update_users(
    alpha: float,
    counts: Floats,
    totals: Floats,
    supply: Floats,
    budget: Floats,
    breaks: Floats,
    shares: Floats,
) -> None:
    """Move each break to its optimum given the others, in order, and then the budget."""
    last = breaks.shape[1]
    for user in prange(len(budget)):
        # What a unit of stick would buy, spent on the factors from k on, and what they explain.
        worth, later = np.empty(last + 1), np.empty(last + 1)
        worth[last], later[last] = supply[last], counts[user, last]
        for k in range(last - 1, -1, -1):
            worth[k] = breaks[user, k] * supply[k] + (1 - breaks[user, k]) * worth[k + 1]
            later[k] = later[k + 1] + counts[user, k]
        left, bought = 1.0, 0.0
        for k in range(last):
            slope = budget[user] * left * (worth[k + 1] - supply[k])
            breaks[user, k] = best_break(counts[user, k], alpha - 1 + later[k + 1], slope)
            share = max(left * breaks[user, k], _TINY)
            shares[user, k], bought = share, bought + share * supply[k]
            left = max(left * (1 - breaks[user, k]), _TINY)
        shares[user, last] = left
        budget[user] = (alpha + totals[user]) / (BUDGET_RATE + bought + left * supply[last])


@inlined
def best_break(here: float, later: float, slope: float) -> float:
    """The t in [0, 1) that maximises here·log t + later·log(1 − t) + slope·t, in closed form."""
    b = here + later - slope
    q = (b * b + 4 * slope * here) ** 0.5
    return float(2 * here / (b + q) if b > 0 else (q - b) / (2 * slope))
