"""A random order for each user: the floor of every metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clicklens.recsys.matrix import Floats, Integers
from clicklens.recsys.models.base import Fit, Recommender, Training


@dataclass(frozen=True)
class Random(Recommender):
    summary = "a random order, to show what luck alone gets"
    family = "control"
    predicts_stars = False

    seeds: Integers
    item_count: Integers

    @classmethod
    def fit(cls, training: Training, settings: None) -> Fit[Self]:
        users, items = training.ratings.shape
        seeds = np.random.default_rng(training.seed).integers(2**63, size=users)
        return Fit(cls(seeds, np.array(items)))

    def scores(self, users: Integers) -> Floats:
        """Seeded by user, so that a list does not depend on who else is scored with it."""
        items = int(self.item_count)
        return np.array([np.random.default_rng(seed).random(items) for seed in self.seeds[users]])

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        return np.random.default_rng([self.seeds[0], *items]).random(int(self.item_count))
