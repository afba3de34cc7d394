"""EASE (Steck 2019): each item's column of stars, regressed on all the other columns.

With P = (XᵀX + λI)⁻¹ the weights are −P_ij / P_jj, and 0 on the diagonal. A control: Gaussian,
fitted on every cell, and in closed form.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import scipy.sparse
from scipy.linalg import lapack

from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.models.base import Fit, Recommender, StepsAside, Training
from clicklens.settings.recsys import EaseSettings

_COLUMNS_AT_ONCE = 512


@dataclass(frozen=True)
class Ease(Recommender):
    summary = "A linear item-to-item model, on all cells"
    family = "control"
    search: ClassVar = {"penalty": (250, 500, 1000, 2000, 4000, 8000, 16000, 32000)}

    weights: Floats
    cold_scores: Floats
    stars: Floats
    items: Integers
    starts: Integers

    @classmethod
    def fit(cls, training: Training, settings: EaseSettings) -> Fit[Self]:
        ratings = training.ratings
        if ratings.shape[1] > settings.max_items:
            raise StepsAside(
                f"it needs a table of items x items, and {ratings.shape[1]:,} items are more "
                f"than recsys.ease.max_items ({settings.max_items:,})"
            )
        weights = _invert(_gram(ratings, settings.penalty))
        weights /= -np.diag(weights)
        np.fill_diagonal(weights, 0)
        history = ratings.csr
        mean_history = np.asarray(history.sum(axis=0)).ravel() / np.count_nonzero(ratings.per_user)
        cold_scores = mean_history.astype(np.float32) @ weights
        return Fit(cls(weights, cold_scores, history.data, history.indices, history.indptr))

    def scores(self, users: Integers) -> Floats:
        shape = len(self.starts) - 1, len(self.weights)
        history = scipy.sparse.csr_matrix((self.stars, self.items, self.starts), shape)[users]
        scores: Floats = history @ self.weights
        scores[np.diff(history.indptr) == 0] = self.cold_scores
        return scores


def _gram(ratings: RatingMatrix, penalty: float) -> Floats:
    """XᵀX + λI, a band at a time so that no sparse product of that size is ever held."""
    size = ratings.shape[1]
    gram, by_item = np.empty((size, size), np.float32), ratings.csr.T.tocsr()
    for start in range(0, size, _COLUMNS_AT_ONCE):
        band = slice(start, start + _COLUMNS_AT_ONCE)
        (by_item[band] @ ratings.csr).toarray(out=gram[band])
    gram[np.diag_indices(size)] += penalty
    return gram


def _invert(symmetric: Floats) -> Floats:
    """By Cholesky, in place. LAPACK fills one triangle of the inverse."""
    factor, failed = lapack.spotrf(symmetric.T, overwrite_a=True)
    if failed:
        raise StepsAside("its equations are singular; raise recsys.ease.penalty")
    inverse: Floats = lapack.spotri(factor, overwrite_c=True)[0].T
    for row in range(len(inverse)):
        inverse[row, row + 1 :] = inverse[row + 1 :, row]
    return inverse
