"""Item-based nearest neighbours: an item scores by how similar it is to what the user has rated.

    similarity of i to j = x_i · x_j / (|x_i|^(2 − 2a) |x_j|^(2a) + shrinkage)
    score_uj = Σ stars_ui x similarity of i to j,    over the nearest neighbours i of j

x is an item's column of stars, scaled so that the mean square of a rating is 1. With an
`asymmetry` a of 0.5 this is the cosine; less favours popular items. The shrinkage distrusts a
similarity that rests on few users. Items without a rated neighbour are ordered by popularity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse

from clicklens.recsys.cores import on_every_core
from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.models.base import Fit, Recommender, Training
from clicklens.recsys.models.popularity import Popularity
from clicklens.settings.recsys import ItemKnnSettings

_BAND = 256
_TIE_BREAK = np.float32(1e-20)  # times a count of ratings, it is below any similarity


@dataclass(frozen=True)
class ItemKnn(Recommender):
    summary = "nearest neighbours, which suggests what is often chosen along with a user's choices"
    family = "control"
    predicts_stars = False

    history: Any
    """Sparse, users x items."""
    similarities: Any
    """Sparse, from a rated item to those of which it is a neighbour."""
    popularity: Popularity

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {
            "neighbours": Axis((5, 10, 25, 50, 100, 200, 400, 800, 1600), 100),
            "asymmetry": Axis((0, 0.2, 0.35, 0.5, 0.65, 0.8, 1), 0.5, is_whole_range=True),
            "shrinkage": Axis((0, 3, 10, 30, 100, 300, 1000), 10),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: ItemKnnSettings) -> float:
        pairs = float(np.sum(ratings.per_user**2))
        similar = min(pairs, ratings.shape[1] ** 2)
        return 2 * pairs + 15 * similar + 3 * len(ratings) * settings.neighbours

    @classmethod
    def fit(cls, training: Training, settings: ItemKnnSettings) -> Fit[Self]:
        ratings = training.ratings
        history = ratings.csr / np.float32(np.sqrt(np.mean(ratings.stars**2)) or 1)
        by_item = history.T.tocsr()
        squares = np.asarray(by_item.power(2).sum(axis=1)).ravel()
        own, other = squares**settings.asymmetry, squares ** (1 - settings.asymmetry)

        def divisors(items: Integers, others: Integers) -> Floats:
            return np.asarray(own[items] * other[others] + settings.shrinkage).clip(min=1e-30)

        similarities = nearest_items(by_item, history, divisors, settings.neighbours).T.tocsr()
        return Fit(cls(ratings.csr, similarities, Popularity.fit(training, None).model))

    def scores(self, users: Integers) -> Floats:
        scores: Floats = (self.history[users] @ self.similarities).toarray()
        scores += _TIE_BREAK * self.popularity.ratings_per_item
        return scores

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        scores: Floats = (self.history[users] @ self.similarities)[:, items].toarray()
        scores += _TIE_BREAK * self.popularity.ratings_per_item[items]
        return scores

    def top_candidates(self, users: Integers, length: int) -> Integers | None:
        reached = self.similarities[np.unique(self.history[users].indices)].indices
        if len(reached) > self.history.shape[1]:
            return None
        return np.append(reached, self.popularity.top_candidates(users, length))

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        scores: Floats = stars @ self.similarities[items]
        return scores + _TIE_BREAK * self.popularity.ratings_per_item


def nearest_items(
    by_item: Any, by_user: Any, divisors: Callable[[Integers, Integers], Floats], count: int
) -> Any:
    """Sparse, items x items: the largest cells of each row of the product, over their divisors."""

    def neighbours_of(start: int) -> Any:
        band = by_item[start : start + _BAND] @ by_user
        items = start + np.repeat(np.arange(band.shape[0]), np.diff(band.indptr))
        band.data /= divisors(items, band.indices)
        band.data[items == band.indices] = 0
        _keep_largest(band, count)
        band.eliminate_zeros()
        return band.copy()  # without the room of the dropped cells

    bands = on_every_core(neighbours_of, range(0, by_item.shape[0], _BAND))
    return scipy.sparse.vstack(list(bands), "csr")


def _keep_largest(matrix: Any, count: int) -> None:
    """Zero all but the `count` largest cells of each row."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(values, -count)[:-count]] = 0
