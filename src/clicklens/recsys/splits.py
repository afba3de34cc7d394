"""Which ratings train a model, which stop and tune it, and which judge it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from clicklens.documents import StoredFiles
from clicklens.errors import ClicklensError
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import Integers, RatingMatrix
from clicklens.recsys.results import SplitSummary
from clicklens.settings.recsys import SplitSettings


class SplitPart(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class RatingSplit:
    dataset: Dataset
    parts: Integers
    """The `SplitPart` of each rating."""

    @classmethod
    def draw(cls, dataset: Dataset, settings: SplitSettings, seed: int) -> "RatingSplit":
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
    def load(cls, dataset: Dataset, stored: StoredFiles) -> "RatingSplit":
        with np.load(stored.file("parts.npz")) as arrays:
            return cls(dataset, arrays["parts"])

    def save(self, folder: Path) -> None:
        np.savez(folder / "parts.npz", parts=self.parts)

    @cached_property
    def train(self) -> RatingMatrix:
        return self.dataset.matrix.where(self.parts == SplitPart.TRAIN)

    @cached_property
    def validation(self) -> RatingMatrix:
        """Without cold users: their scores do not depend much on the settings being tuned."""
        ratings = self.dataset.matrix
        is_warm = self.train.per_user[ratings.users] > 0
        return ratings.where((self.parts == SplitPart.VALIDATION) & is_warm)

    @cached_property
    def known(self) -> RatingMatrix:
        """Training and validation together: what the final fit learns from."""
        return self.dataset.matrix.where(self.parts != SplitPart.TEST)

    @cached_property
    def test(self) -> RatingMatrix:
        return self.dataset.matrix.where(self.parts == SplitPart.TEST)

    def summary(self, method: str) -> SplitSummary:
        known, test = self.known, self.test
        is_cold_user, is_cold_item = known.per_user == 0, known.per_item == 0
        train, validation, _ = np.bincount(self.parts, minlength=len(SplitPart)).tolist()
        return SplitSummary(
            method=method,
            train=train,
            validation=validation,
            test=len(test),
            tested_users=int(np.count_nonzero(test.per_user)),
            cold_users=int(is_cold_user.sum()),
            cold_user_ratings=int(test.per_user[is_cold_user].sum()),
            cold_items=int(is_cold_item.sum()),
            cold_item_ratings=int(test.per_item[is_cold_item].sum()),
        )


def _at_random(dataset: Dataset, shares: SplitSettings, random: np.random.Generator) -> Integers:
    size = len(dataset.ratings)
    return _parts_by_place(random.permutation(size), np.array(size), shares)


def _within_users(dataset: Dataset, shares: SplitSettings, random: np.random.Generator) -> Integers:
    ratings = dataset.matrix
    shuffled = np.argsort(ratings.users + random.random(len(ratings)) / 2)
    places = shuffled - ratings.csr.indptr[ratings.users]
    return _parts_by_place(places, ratings.per_user[ratings.users], shares)


def _by_time(dataset: Dataset, shares: SplitSettings, _: np.random.Generator) -> Integers:
    """Ratings with the same timestamp stay together, in the later part."""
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
    """A group's first places go to test and the next to validation. One always trains."""
    tested = np.minimum(np.rint(shares.test * size), size - 1)
    held_out = np.minimum(tested + np.rint(shares.validation * size), size - 1)
    return np.select(
        [places < tested, places < held_out],
        [SplitPart.TEST, SplitPart.VALIDATION],
        SplitPart.TRAIN,
    )
