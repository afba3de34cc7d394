"""RP3beta: a random walk of three steps, from the user to an item, to another user, to an item.

    weight of i to j = Σ (1 / n_i)^alpha (1 / n_v)^alpha / n_j^beta,    over the users v of both
    score_uj = Σ stars_ui x weight of i to j,    over the items i that have j among their nearest

n is an item's or a user's number of ratings. Such a walk mostly ends at popular items, and `beta`
takes that back. The weights are scaled so that the largest is 1, and are used as in `itemknn`.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import RatingMatrix
from clicklens.recsys.models.base import Fit, Training
from clicklens.recsys.models.itemknn import ItemKnn, nearest_items
from clicklens.recsys.models.popularity import Popularity


@dataclass(frozen=True)
class Rp3Beta(ItemKnn):
    summary = "a random walk, which suggests what similar users chose and favours the less known"

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {
            "beta": Axis((0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9), 0.3),
            "neighbours": super().grid(ratings)["neighbours"],
            "alpha": Axis((0, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5), 0.8),
        }

    @classmethod
    def fit(cls, training: Training, settings: Any) -> Fit[Self]:
        ratings, rated = training.ratings, training.ratings.ones.csr
        per_user, per_item = (np.maximum(n, 1.0) for n in (ratings.per_user, ratings.per_item))
        to_items = scipy.sparse.diags(per_user**-settings.alpha, dtype=np.float32) @ rated
        leaving, arriving = per_item**settings.alpha, per_item**settings.beta
        weights = nearest_items(
            rated.T.tocsr(), to_items, lambda i, j: leaving[i] * arriving[j], settings.neighbours
        )
        weights.data /= weights.data.max(initial=0)
        return Fit(cls(ratings.csr, weights, Popularity.fit(training, None).model))
