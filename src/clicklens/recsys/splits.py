"""Which ratings train a model, which stop and tune it, and which judge it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from clicklens.errors import ClicklensError
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import Integers, RatingMatrix
from clicklens.settings.recsys import SplitSettings
from clicklens.store.artifacts import Artifact


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    parts: Integers
    """The `Part` of each rating."""

    @classmethod
    def draw(cls, dataset: Dataset, settings: SplitSettings, seed: int) -> "Split":
        divide = {"random": _at_random, "user": _within_users, "time": _by_time}[settings.method]
        parts = divide(dataset, settings, np.random.default_rng(seed))
        split = cls(dataset, parts.astype(np.uint8))
        if not len(split.train) or not split.known.per_user[split.test.users].any():
            raise ClicklensError(
                f"The {settings.method} split of {len(parts):,} ratings leaves no user with both "
                "training and test ratings. Give more ratings per user, or change recsys.split."
            )
        return split

    @classmethod
    def load(cls, dataset: Dataset, artifact: Artifact) -> "Split":
        with np.load(artifact.file("parts.npz")) as stored:
            return cls(dataset, stored["parts"])

    def save(self, folder: Path) -> None:
        np.savez(folder / "parts.npz", parts=self.parts)

    @cached_property
    def train(self) -> RatingMatrix:
        return self.dataset.matrix.where(self.parts == Part.TRAIN)

    @cached_property
    def validation(self) -> RatingMatrix:
        """Only for users with training ratings: a fallback would say nothing about the settings."""
        ratings = self.dataset.matrix
        is_warm = self.train.per_user[ratings.users] > 0
        return ratings.where((self.parts == Part.VALIDATION) & is_warm)

    @cached_property
    def known(self) -> RatingMatrix:
        """Training and validation together: what the final fit learns from."""
        return self.dataset.matrix.where(self.parts != Part.TEST)

    @cached_property
    def test(self) -> RatingMatrix:
        return self.dataset.matrix.where(self.parts == Part.TEST)

    def describe(self) -> dict[str, Any]:
        """Cold is what is tested but has no known rating."""
        known, test = self.known, self.test
        is_cold_user, is_cold_item = known.per_user == 0, known.per_item == 0
        sizes = np.bincount(self.parts, minlength=len(Part))
        return {part.name.lower(): int(sizes[part]) for part in Part} | {
            "tested_users": int(np.count_nonzero(test.per_user)),
            "cold_users": int(is_cold_user.sum()),
            "cold_user_ratings": int(test.per_user[is_cold_user].sum()),
            "cold_items": int(is_cold_item.sum()),
            "cold_item_ratings": int(test.per_item[is_cold_item].sum()),
        }


def _at_random(dataset: Dataset, shares: SplitSettings, random: np.random.Generator) -> Integers:
    size = len(dataset.ratings)
    return _parts_by_place(random.permutation(size), np.array(size), shares)


def _within_users(dataset: Dataset, shares: SplitSettings, random: np.random.Generator) -> Integers:
    ratings = dataset.matrix
    shuffled = np.argsort(ratings.users + random.random(len(ratings)) / 2)
    places = shuffled - ratings.csr.indptr[ratings.users]
    return _parts_by_place(places, ratings.per_user[ratings.users], shares)


def _by_time(dataset: Dataset, shares: SplitSettings, _: np.random.Generator) -> Integers:
    """Ratings of one instant stay together, on the later side."""
    stamps = dataset.ratings["timestamp"]
    if stamps.null_count:
        raise ClicklensError(
            f"A time split needs a timestamp on every rating, and {stamps.null_count:,} of "
            f"{len(stamps):,} have none. Set recsys.split.method to random or user."
        )
    times = stamps.to_numpy()
    later = len(times) - np.searchsorted(np.sort(times), times, side="right")
    return _parts_by_place(later, np.array(len(times)), shares)


def _parts_by_place(places: Integers, size: Integers, shares: SplitSettings) -> Integers:
    """The first places of a group are tested, the next validate, and at least one trains."""
    tested = np.minimum(np.rint(shares.test * size), size - 1)
    held_out = np.minimum(tested + np.rint(shares.validation * size), size - 1)
    return np.select([places < tested, places < held_out], [Part.TEST, Part.VALIDATION], Part.TRAIN)
