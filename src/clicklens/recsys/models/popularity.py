"""The same list for everybody: the items with the most ratings. Any model should beat it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clicklens.recsys.matrix import Floats, Integers
from clicklens.recsys.models.base import Fit, Recommender, Training


@dataclass(frozen=True)
class Popularity(Recommender):
    summary = "what most users chose, the same list for everybody"
    family = "control"
    predicts_stars = False

    ratings_per_item: Floats

    @classmethod
    def fit(cls, training: Training, settings: None) -> Fit[Self]:
        return Fit(cls(training.ratings.per_item.astype(np.float32)))

    def scores(self, users: Integers) -> Floats:
        return np.tile(self.ratings_per_item, (len(users), 1))

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        return np.tile(self.ratings_per_item[items], (len(users), 1))

    def top_candidates(self, users: Integers, length: int) -> Integers:
        return np.flatnonzero(self.ratings_per_item >= self._falling[:length].min(initial=np.inf))

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        return self.ratings_per_item.copy()

    @cached_property
    def _falling(self) -> Floats:
        return np.sort(self.ratings_per_item)[::-1]
