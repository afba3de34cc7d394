"""Bayesian Gaussian factorization with biases, by Gibbs sampling.

    rating_ui ~ Normal(b_u + c_i + w_u · h_i, 1 / (s_u t_i))      w_uk ~ Normal(a_k · x_u, 1 / λ_k)

x_u describes which items the user rated, whatever the ratings were; items and biases have such
priors too. So someone who watches only horror starts from the taste of others who do. Each user
and item has a precision of its own, s or t, so erratic ones count less. All priors are sampled
with the rest, and there is no penalty to tune.

Factors drift in the course of sampling, so they are averaged over short runs of sweeps only. The
runs' means stand side by side in one wide factorization, which averages their predictions.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from numba import prange

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Fit, Training, require_ratings
from clicklens.recsys.models.factorization import RatingFactorization, average_if_cold
from clicklens.recsys.models.viewing import FactorPrior, viewing_traits
from clicklens.settings.recsys import BmfSettings
from clicklens.threads import kernel, parallel_kernel

BURN_IN = 0.2
RUNS = 4
PRECISION_SHAPE = 5.0  # of the prior; it weighs as much as twice this many ratings


class Bmf(RatingFactorization):
    summary = "Bayesian matrix factorization, which learns tastes and who rates generously"
    family = "Gaussian"
    goal = "rmse"

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {"factors": Axis((2, 4, 8, 16, 32, 64, 128), 32 if ratings.is_large else 16)}

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: BmfSettings) -> float:
        return (
            settings.sweeps
            * (settings.factors + 2)
            * (1.2 * len(ratings) + 30 * sum(ratings.shape))
        )

    @classmethod
    def fit(cls, training: Training, settings: BmfSettings) -> Fit[Self]:
        ratings = training.ratings
        require_ratings(ratings)
        mean, deviation = ratings.stars.mean(), ratings.stars.std() or 1.0
        standardised = replace(ratings, stars=(ratings.stars - mean) / deviation)
        users, items = _sample(replace(training, ratings=standardised), settings)
        # A run's first item factor is 1, so the first user factor can carry the overall mean.
        users *= deviation
        users[:, 0] += mean
        return Fit(cls.of(ratings, average_if_cold(users, ratings.per_user), items))


def _sample(training: Training, settings: BmfSettings) -> tuple[Floats, Floats]:
    ratings, random = training.ratings, np.random.default_rng(training.seed)
    user_traits, item_traits = viewing_traits(ratings, training.seed)
    users = GibbsSide(ratings.by_user, user_traits, settings.factors, 1, random)
    items = GibbsSide(ratings.by_item, item_traits, settings.factors, 0, random)
    first_kept = int(BURN_IN * settings.sweeps)
    kept = settings.sweeps - first_kept
    runs = min(RUNS, kept)
    run_of = np.arange(kept) * runs // kept
    sums = [np.zeros((size, runs, settings.factors + 2), np.float32) for size in ratings.shape]
    for sweep in range(settings.sweeps):
        users.draw(items)
        items.draw(users)
        if sweep >= first_kept:
            for side, total in zip((users, items), sums, strict=True):
                total[:, run_of[sweep - first_kept]] += side.factors
        training.progress(sweep + 1, settings.sweeps)
    for total in sums:
        total /= np.bincount(run_of)[:, None]
    return sums[0].reshape(ratings.shape[0], -1) / runs, sums[1].reshape(ratings.shape[1], -1)


class GibbsSide:
    """The users' factors, or the items'. Of the first two, one is the bias and one is always 1."""

    def __init__(
        self, rows: Rows, traits: Floats, factors: int, constant: int, random: np.random.Generator
    ) -> None:
        self._rows, self._constant, self._random = rows, constant, random
        self._is_warm = rows.lengths > 0
        self._prior = FactorPrior(traits, self._is_warm, factors + 2, random)
        self.factors = 0.1 * random.standard_normal((len(traits), factors + 2), np.float32)
        self.factors[:, constant] = 1
        self.precisions = np.ones(len(traits), np.float32)
        self._mean_precision = 1.0

    def draw(self, other: "GibbsSide") -> None:
        """Draw the factors given the other side's, then the precisions, then the prior."""
        normals = self._random.standard_normal(self.factors.shape, np.float32)
        normals[~self._is_warm] = 0  # nothing depends on a cold row, so it stays at its mean
        squares = np.empty_like(self.precisions)
        own, prior = (self.factors, self.precisions), (self._prior.means, self._prior.precisions)
        given = other.factors, other.precisions
        _draw_rows(self._rows, self._constant, *own, *given, *prior, normals, squares)
        self._draw_precisions(squares)
        self._prior.draw(self.factors)

    def _draw_precisions(self, squares: Floats) -> None:
        """The users' mean precision is free, and gives the level of the noise; the items' is 1."""
        shape = PRECISION_SHAPE + self._rows.lengths / 2
        rate = PRECISION_SHAPE / self._mean_precision + squares / 2
        self.precisions = self._random.gamma(shape, 1 / rate).astype(np.float32)
        if self._constant:
            warm = self.precisions[self._is_warm]
            scale = 1 / (1 + PRECISION_SHAPE * warm.sum(dtype=float))
            inverse = self._random.gamma(1 + PRECISION_SHAPE * len(warm), scale)
            self._mean_precision = min(1 / inverse, 1e3)


@parallel_kernel
def _draw_rows(
    rows: Rows,
    constant: int,
    own: Floats,
    own_precisions: Floats,
    other: Floats,
    other_precisions: Floats,
    prior_means: Floats,
    prior_precisions: Floats,
    normals: Floats,
    squares: Floats,
) -> None:
    starts, columns, stars, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            cells = slice(starts[row], starts[row + 1])
            design, residuals = _regression(
                columns[cells], stars[cells], own[row], other, other_precisions
            )
            prior = prior_means[row], prior_precisions
            squares[row] = _draw_row(
                design, residuals, constant, own[row], own_precisions[row], *prior, normals[row]
            )


@kernel
def _regression(
    columns: Integers, stars: Floats, own: Floats, other: Floats, other_precisions: Floats
) -> tuple[Floats, Floats]:
    """A row's regressors, one factor to a line, and residuals, both weighted by precision."""
    design = np.empty((len(own), len(columns)), np.float32)
    residuals = np.empty(len(columns), np.float32)
    for n in range(len(columns)):
        column, predicted = columns[n], np.float32(0)
        weight = np.sqrt(other_precisions[column])
        for k in range(len(own)):
            predicted += own[k] * other[column, k]
        for k in range(len(own)):
            design[k, n] = weight * other[column, k]
        residuals[n] = weight * (stars[n] - predicted)
    return design, residuals


@kernel
def _draw_row(
    design: Floats,
    residuals: Floats,
    constant: int,
    own: Floats,
    precision: np.float32,
    prior_means: Floats,
    prior_precisions: Floats,
    normals: Floats,
) -> np.float32:
    """Draw each factor given the others, and return the sum of the squared residuals."""
    for k in range(len(own)):
        if k == constant:
            continue
        correlation = square = np.float32(0)
        for n in range(len(residuals)):
            correlation += design[k, n] * residuals[n]
            square += design[k, n] * design[k, n]
        posterior_precision = prior_precisions[k] + precision * square
        pull = precision * correlation + prior_precisions[k] * (prior_means[k] - own[k])
        step = pull / posterior_precision + normals[k] / np.sqrt(posterior_precision)
        own[k] += step
        for n in range(len(residuals)):
            residuals[n] -= step * design[k, n]
    return np.float32(np.sum(residuals * residuals))
