"""Implicit-feedback ALS (Hu, Koren and Volinsky 2008), with the scaled penalty of Rendle et al.

    Σ c_ui (p_ui − w_u · h_i)² + Σ λ_u |w_u|² + Σ λ_i |h_i|²        over all cells

A rated cell has p = 1 and the weight c = 1 + confidence x stars; any other has p = 0 and c = 1.
A row's λ is in proportion to its total weight. The average row's is `penalty` x (mean weight of
a rated cell / mean stars), so the best penalty hardly moves with the confidence.

A control: it is Gaussian like `ccd`, but fits every cell.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import prange

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Fit, Training
from clicklens.recsys.models.factorization import Factorization, average_if_cold
from clicklens.settings.recsys import IalsSettings
from clicklens.threads import kernel, parallel_kernel

STEPS = 2  # of conjugate gradients, for each row in each sweep


@dataclass(frozen=True)
class Ials(Factorization):
    summary = (
        "implicit alternating least squares, which learns tastes from what is chosen or skipped"
    )
    family = "control"
    code_version = 2
    predicts_stars = False

    confidence: Floats
    penalty_per_weight: Floats
    """A user's λ, over their total weight."""

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        """The penalty starts from the singular values of noise, and confidence from sparsity."""
        (users, items), stars = ratings.shape, _mean_stars(ratings)
        noise = np.sqrt(len(ratings) / users) + np.sqrt(len(ratings) / items)
        return {
            "penalty": Axis.around(0.3 * stars * noise, 1.4, steps=7),
            "confidence": Axis.around(0.6 * np.sqrt(users * items / len(ratings)) / stars, 2, 5),
            "factors": Axis((8, 16, 32, 64, 128, 256, 512), 128 if len(ratings) > 3e5 else 64),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: IalsSettings) -> float:
        factors = settings.factors
        per_factor = 0.8 * len(ratings) + (5 + 0.05 * factors) * sum(ratings.shape)
        return settings.sweeps * factors * (per_factor + factors**2)

    @classmethod
    def fit(cls, training: Training, settings: IalsSettings) -> Fit[Self]:
        ratings, random = training.ratings, np.random.default_rng(training.seed)
        users, items = (
            random.standard_normal((size, settings.factors), np.float32)
            / np.float32(10 * np.sqrt(settings.factors))
            for size in ratings.shape
        )
        user_weights, item_weights = row_weights(ratings, settings.confidence)
        penalty = settings.penalty * (1 / _mean_stars(ratings) + settings.confidence)
        user_side = ratings.by_user, settings.confidence, user_weights, penalty
        item_side = ratings.by_item, settings.confidence, item_weights, penalty
        for sweep in range(1, settings.sweeps + 1):
            users, items = refit(users, items, *user_side)
            items, users = refit(items, users, *item_side)
            training.progress(sweep, settings.sweeps)
        users = average_if_cold(users, ratings.per_user)
        for_new_users = np.array(settings.confidence), np.array(penalty / user_weights.mean())
        return Fit(cls(users, items, *for_new_users))

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        rated, extra = self.item_factors[items], self.confidence * stars
        penalty = self.penalty_per_weight * (len(self.item_factors) + extra.sum())
        curvature = self._gram + (rated.T * extra) @ rated + penalty * np.eye(len(self._gram))
        factors = np.linalg.solve(curvature, (1 + extra) @ rated)
        return self.item_factors @ factors.astype(np.float32)

    @cached_property
    def _gram(self) -> Floats:
        return self.item_factors.T @ self.item_factors


def row_weights(ratings: RatingMatrix, confidence: float) -> tuple[Floats, Floats]:
    """The total weight of each user's cells, and of each item's."""
    users, items = ratings.shape
    return (
        items + confidence * np.bincount(ratings.users, ratings.stars, users),
        users + confidence * np.bincount(ratings.items, ratings.stars, items),
    )


def refit(
    own: Floats, other: Floats, rows: Rows, confidence: float, weights: Floats, penalty: float
) -> tuple[Floats, Floats]:
    """Move one side towards its optimum given the other, and return both.

    Both are first rotated so that the other's Gram matrix is diagonal, which changes no score.
    The unrated cells then cost a row one multiplication per factor.
    """
    eigenvalues, rotation = np.linalg.eigh((other.T @ other).astype(float))
    own, other = own @ rotation.astype(np.float32), other @ rotation.astype(np.float32)
    penalties, loads = penalty * weights / weights.mean(), weights / len(other)
    diagonals = (x.astype(np.float32) for x in (eigenvalues.clip(min=0), penalties, loads))
    _refit_rows(rows, np.float32(confidence), own, other, *diagonals)
    return own, other


def _mean_stars(ratings: RatingMatrix) -> float:
    return float(ratings.stars.mean()) or 1.0


@parallel_kernel
def _refit_rows(
    rows: Rows,
    confidence: np.float32,
    own: Floats,
    other: Floats,
    eigenvalues: Floats,
    penalties: Floats,
    loads: Floats,
) -> None:
    starts, columns, stars, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            cells = slice(starts[row], starts[row + 1])
            scales = eigenvalues, penalties[row], loads[row]
            _refit_row(columns[cells], stars[cells], confidence, own[row], other, *scales)


@kernel
def _refit_row(
    columns: Integers,
    stars: Floats,
    confidence: np.float32,
    own: Floats,
    other: Floats,
    eigenvalues: Floats,
    penalty: np.float32,
    load: np.float32,
) -> None:
    """Conjugate gradients, preconditioned by the curvature if the weight were spread evenly."""
    diagonal, even = eigenvalues + penalty, load * eigenvalues + penalty
    gradient = diagonal * own
    _add_rated(columns, stars, confidence, np.float32(1), own, other, gradient)
    direction = gradient / even
    size = np.sum(gradient * direction)
    for _ in range(STEPS):
        if size < 1e-20:
            return
        change = diagonal * direction
        _add_rated(columns, stars, confidence, np.float32(0), direction, other, change)
        step = size / np.sum(direction * change)
        own -= step * direction
        gradient -= step * change
        last_size, size = size, np.sum(gradient * gradient / even)
        direction = gradient / even + size / last_size * direction


@kernel
def _add_rated(
    columns: Integers,
    stars: Floats,
    confidence: np.float32,
    target: np.float32,
    vector: Floats,
    other: Floats,
    total: Floats,
) -> None:
    """Add Σ ((c − 1) vector · h − c target) h over the rated cells."""
    for n in range(len(columns)):
        column, product = columns[n], np.float32(0)
        for k in range(len(vector)):
            product += vector[k] * other[column, k]
        pull = confidence * stars[n] * (product - target) - target
        for k in range(len(vector)):
            total[k] += pull * other[column, k]
