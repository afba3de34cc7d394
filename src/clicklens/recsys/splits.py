"""Which ratings train a model, which stop and tune it, and which judge it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from clicklens.documents import StoredFiles
from clicklens.errors import ClicklensError
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.holdout import SplitPart, divide, draw_negatives
from clicklens.recsys.matrix import Integers, RatingMatrix
from clicklens.recsys.ranking import Fold
from clicklens.recsys.results import SplitSummary
from clicklens.settings.recsys import SplitSettings

# Judging a trial scores users x items cells, so a large catalogue gets a sample of the users.
_VALIDATION_CELLS, _FEWEST_VALIDATION_USERS = 200_000_000, 2000


@dataclass(frozen=True)
class RatingSplit:
    dataset: Dataset
    parts: Integers
    """The `SplitPart` of each rating."""
    listed: RatingMatrix | None = None
    """The unrated items that compete with each user's held-out ones, if the protocol lists any."""
    top_rating: float | None = None
    """In the file's units. None is the highest."""

    @classmethod
    def draw(
        cls, dataset: Dataset, settings: SplitSettings, seed: int, top_rating: float | None = None
    ) -> "RatingSplit":
        random = np.random.default_rng(seed)
        parts, listed = divide(dataset, settings, random).astype(np.uint8), dataset.listed
        if listed is None and settings.negatives:
            listed = draw_negatives(dataset.matrix, settings.negatives, random)
        split = cls(dataset, parts, listed, top_rating)
        if not len(split.train) or not split.known.per_user[split.test.held_out.users].any():
            raise ClicklensError(
                "No user of the test file is in the training file. Do they spell their ids alike?"
                if dataset.is_split
                else f"The {settings.method} split of {len(parts):,} ratings leaves no user with "
                "both training and test ratings. Give more per user, or change recsys.split."
            )
        return split

    @classmethod
    def load(cls, dataset: Dataset, stored: StoredFiles) -> "RatingSplit":
        listed = None
        with np.load(stored.file("parts.npz")) as arrays:
            if "listed" in arrays:
                users, items = arrays["listed"]
                listed = RatingMatrix.of_pairs(users, items, dataset.matrix.shape)
            return cls(dataset, arrays["parts"], listed, SplitSummary.read(stored).top_rating)

    def save(self, folder: Path, method: str) -> None:
        if self.listed is None:
            np.savez(folder / "parts.npz", parts=self.parts)
        else:
            listed = np.array([self.listed.users, self.listed.items])
            np.savez(folder / "parts.npz", parts=self.parts, listed=listed)
        self.summary(method).write(folder)

    @cached_property
    def train(self) -> RatingMatrix:
        return self.dataset.matrix.where(self.parts == SplitPart.TRAIN)

    @cached_property
    def known(self) -> RatingMatrix:
        """Training and validation together: what the final fit learns from."""
        return self.dataset.matrix.where(self.parts != SplitPart.TEST)

    @cached_property
    def validation(self) -> Fold:
        """Without cold users: their scores do not depend much on the settings being tuned."""
        held_out = self._held_out(SplitPart.VALIDATION)
        users = np.flatnonzero((held_out.per_user > 0) & (self.train.per_user > 0))
        most = max(_VALIDATION_CELLS // held_out.shape[1], _FEWEST_VALIDATION_USERS)
        sampled = np.random.default_rng(0).permutation(users)[:most]
        listed = self.listed and self.listed.where(np.isin(self.listed.users, sampled))
        return Fold(self.train, held_out.where(np.isin(held_out.users, sampled)), listed or None)

    @cached_property
    def test(self) -> Fold:
        return Fold(self.known, self._held_out(SplitPart.TEST), self.listed)

    def summary(self, method: str) -> SplitSummary:
        known, test = self.known, self.test.held_out
        is_cold_user, is_cold_item = known.per_user == 0, known.per_item == 0
        train, validation, _ = np.bincount(self.parts, minlength=len(SplitPart)).tolist()
        return SplitSummary(
            method="given" if self.dataset.is_split else method,
            train=train,
            validation=validation,
            test=len(test),
            tested_users=int(np.count_nonzero(test.per_user)),
            cold_users=int(np.count_nonzero(test.per_user[is_cold_user])),
            cold_user_ratings=int(test.per_user[is_cold_user].sum()),
            cold_items=int(np.count_nonzero(test.per_item[is_cold_item])),
            cold_item_ratings=int(test.per_item[is_cold_item].sum()),
            listed=0 if self.listed is None else len(self.listed),
            top_rating=self.top_rating,
        )

    def _held_out(self, part: SplitPart) -> RatingMatrix:
        """An interaction is a hit, however often it was repeated."""
        ratings = self.dataset.matrix.where(self.parts == part)
        if ratings.is_implicit:
            return ratings.ones
        if self.top_rating is None:
            return ratings
        return replace(ratings, top=float(self.dataset.scale.to_stars(np.array(self.top_rating))))
