"""What the models share whose score is the inner product of a user's factors and an item's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import prange

from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Recommender
from clicklens.threads import parallel_kernel

_PROBED_PER_PLACE = 8
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Factorization(Recommender):
    user_factors: Floats
    item_factors: Floats

    def scores(self, users: Integers) -> Floats:
        return self.user_factors[users] @ self.item_factors.T

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        return self.user_factors[users] @ self.item_factors[items].T

    def top_candidates(self, users: Integers, length: int) -> Integers | None:
        """No score exceeds |user| |item|, which rules out the short vectors of a long tail.

        The longest vectors are scored first, to learn what an item must reach to be listed.
        """
        order, norms = self._items_by_norm
        probed = _PROBED_PER_PLACE * length
        if 4 * probed > len(order):
            return None
        to_reach = np.partition(self.scores_of(users, order[:probed]), -length)[:, -length]
        user_norms = np.maximum(np.linalg.norm(self.user_factors[users], axis=1), 1e-30)
        needed = np.count_nonzero(norms >= (to_reach / user_norms).min() * (1 - _ROUNDING))
        return order[: max(needed, probed)] if 2 * needed < len(order) else None

    @cached_property
    def _items_by_norm(self) -> tuple[Integers, Floats]:
        norms = np.linalg.norm(self.item_factors, axis=1)
        order = np.argsort(-norms, kind="stable")
        return order, norms[order]


@dataclass(frozen=True)
class RatingFactorization(Factorization):
    """Fitted on the rated cells alone, with Gaussian errors."""

    noise: Floats
    """The variance of a rating about its prediction."""

    @classmethod
    def of(cls, ratings: RatingMatrix, users: Floats, items: Floats) -> Self:
        """Its noise is the mean squared error on the ratings, kept above 0."""
        return cls(users, items, np.array(squared_error(ratings, users, items) + 1e-3))

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        """The posterior mean, under a Gaussian prior with the known users' mean and covariance."""
        mean, covariance = self._prior
        rated = self.item_factors[items].astype(float)
        spread = rated @ covariance @ rated.T + float(self.noise) * np.eye(len(items))
        factors = mean + covariance @ rated.T @ np.linalg.solve(spread, stars - rated @ mean)
        scores: Floats = self.item_factors @ factors.astype(np.float32)
        return scores

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        mean = self.user_factors.mean(axis=0, dtype=float)
        centred = self.user_factors - mean
        return mean, centred.T @ centred / len(centred)


def squared_error(ratings: RatingMatrix, users: Floats, items: Floats) -> float:
    return float(np.mean((predict(ratings, users, items) - ratings.stars) ** 2))


def average_if_cold(factors: Floats, ratings_per_row: Integers) -> Floats:
    """The factors in single precision, with the mean row for those that have no rating."""
    filled = np.array(factors, np.float32, order="C")
    filled[ratings_per_row == 0] = filled[ratings_per_row > 0].mean(axis=0)
    return filled


def predict(cells: RatingMatrix, user_factors: Floats, item_factors: Floats) -> Floats:
    """The inner products at the given cells alone."""
    left, right = (np.ascontiguousarray(f, np.float32) for f in (user_factors, item_factors))
    products = np.empty(len(cells))
    _multiply_at(cells.by_user, left, right, products)
    return products


@parallel_kernel
def _multiply_at(rows: Rows, left: Floats, right: Floats, products: Floats) -> None:
    starts, columns, _, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            for cell in range(starts[row], starts[row + 1]):
                column, total = columns[cell], np.float32(0)
                for k in range(left.shape[1]):
                    total += left[row, k] * right[column, k]
                products[cell] = total
