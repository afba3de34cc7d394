"""The same list for everybody: the items with the most ratings. Any model should beat it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clicklens.recsys.matrix import Floats, Integers
from clicklens.recsys.models.base import Fit, Recommender, Training


@dataclass(frozen=True)
class Popularity(Recommender):
    summary = "The most rated items, for everybody"
    family = "control"
    predicts_stars = False

    ratings_per_item: Floats

    @classmethod
    def fit(cls, training: Training, settings: None) -> Fit[Self]:
        return Fit(cls(training.ratings.per_item.astype(np.float32)))

    def scores(self, users: Integers) -> Floats:
        return np.tile(self.ratings_per_item, (len(users), 1))
