"""EASE (Steck 2019): each item's column of stars, regressed on all the other columns.

With P = (XᵀX + λI)⁻¹ the weights are −P_ij / P_jj, and 0 on the diagonal. A control: Gaussian,
fitted on every cell, and in closed form.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from clicklens.progress import Progress
from clicklens.recsys.cores import on_every_core
from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.models.base import Fit, Recommender, Training, UnsuitableDataError
from clicklens.settings.recsys import EaseSettings

_BAND = 384


@dataclass(frozen=True)
class Ease(Recommender):
    summary = "embarrassingly shallow autoencoder, which learns how one choice predicts another"
    family = "control"
    code_version = 2

    weights: Floats
    cold_scores: Floats
    history: Any
    """Sparse, users x items."""

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        scale = float(np.mean(ratings.stars**2)) or 1.0
        per_user = len(ratings) / ratings.shape[0]
        return {"penalty": Axis.around(35 * scale * np.sqrt(per_user), 2, steps=7)}

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: EaseSettings) -> float:
        items = ratings.shape[1]
        return (
            0.01 * items**3 + 2 * float(np.sum(ratings.per_user**2)) + 0.15 * len(ratings) * items
        )

    @classmethod
    def fit(cls, training: Training, settings: EaseSettings) -> Fit[Self]:
        ratings = training.ratings
        if ratings.shape[1] > settings.max_items:
            raise UnsuitableDataError(
                f"it needs a table of items x items, and {ratings.shape[1]:,} items are more "
                f"than recsys.ease.max_items ({settings.max_items:,})"
            )
        weights = _gram(ratings, settings.penalty)
        _negate_inverse(weights, training.progress)
        weights /= -np.diag(weights)
        np.fill_diagonal(weights, 0)
        history = ratings.csr
        mean_history = np.asarray(history.sum(axis=0)).ravel() / np.count_nonzero(ratings.per_user)
        cold_scores = mean_history.astype(np.float32) @ weights
        return Fit(cls(weights, cold_scores, history))

    def scores(self, users: Integers) -> Floats:
        history = self.history[users]
        scores: Floats = history @ self.weights
        scores[np.diff(history.indptr) == 0] = self.cold_scores
        return scores

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        return stars @ self.weights[items]


def _bands(size: int) -> list[slice]:
    return [slice(start, min(start + _BAND, size)) for start in range(0, size, _BAND)]


def _gram(ratings: RatingMatrix, penalty: float) -> Floats:
    """The upper triangle of XᵀX + λI, by bands, so that no sparse product of that size is held."""
    size = ratings.shape[1]
    gram, by_item = np.zeros((size, size), np.float32), ratings.csr.T.tocsr()

    def fill(band: slice) -> None:
        gram[band, band.start :] = (by_item[band] @ ratings.csr[:, band.start :]).toarray()

    list(on_every_core(fill, _bands(size)))
    gram[np.diag_indices(size)] += penalty
    return gram


def _negate_inverse(matrix: Floats, progress: Progress) -> None:
    """Turn the upper triangle of a positive definite matrix into minus its whole inverse.

    This is the sweep operator, a band at a time. LAPACK would need the same number of operations,
    but in one call, which can neither be interrupted nor give equal sums on any number of cores.
    """
    bands = _bands(len(matrix))
    for done, pivot in enumerate(bands, start=1):
        column = np.vstack([matrix[: pivot.start, pivot], matrix[pivot, pivot.start :].T])
        try:
            root = np.linalg.inv(np.linalg.cholesky(column[pivot].astype(float))).astype(np.float32)
        except np.linalg.LinAlgError:
            raise UnsuitableDataError(
                "its equations are singular; raise recsys.ease.penalty"
            ) from None
        half = column @ root.T
        list(on_every_core(partial(_subtract_square, matrix, half), bands))
        swept = half @ root
        matrix[:, pivot], matrix[pivot] = swept, swept.T
        matrix[pivot, pivot] = -root.T @ root
        progress(done, len(bands))
    for band in bands:
        matrix[band.stop :, band] = matrix[band, band.stop :].T


def _subtract_square(matrix: Any, half: Floats, band: slice) -> None:
    matrix[band, band.start :] -= half[band] @ half[band.start :].T
