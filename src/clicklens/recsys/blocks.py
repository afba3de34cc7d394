"""Scores for a block of users at a time, so that memory does not grow with users x items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from clicklens.recsys.cores import Done, on_every_core
from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix
from clicklens.recsys.scorer import Scorer

_BLOCK_CELLS = 1_000_000
_MIN_BLOCK = 40
_NARROWED_FROM = 64  # with this many items per list entry, dropping hopeless items saves time


@dataclass(frozen=True)
class ScoreBlock:
    """Some users' scores, with minus infinity for what they have already rated."""

    users: Integers
    items: Integers
    """The item of each column, in rising order."""
    values: Floats

    @classmethod
    def of(
        cls, scorer: Scorer, known: RatingMatrix, users: Integers, depth: int, *wanted: RatingMatrix
    ) -> "ScoreBlock":
        """It holds at least each user's best `depth` unrated items, and their `wanted` cells."""
        length = depth + int(known.per_user[users].max())
        items = scorer.top_candidates(users, length) if depth else np.zeros(0, int)
        is_wanted = np.zeros(known.shape[1], bool)
        for cells in wanted:
            is_wanted[cells.csr[users].indices] = True
        if items is None:
            items, values = np.arange(known.shape[1]), scorer.scores(users)
        else:
            is_held = is_wanted.copy()
            is_held[items] = True
            items = np.flatnonzero(is_held)
            values = scorer.scores_of(users, items)
        if not np.isfinite([values.min(), values.max()]).all():
            raise FloatingPointError("some scores are not finite")
        block = cls(users, items, values)
        values[block._locate(known)] = -np.inf
        if not depth or len(items) < _NARROWED_FROM * depth:
            return block
        columns = np.flatnonzero(_may_lead(values, depth) | is_wanted[items])
        return cls(users, items[columns], values.take(columns, axis=1))

    def at(self, cells: RatingMatrix) -> tuple[Integers, Floats]:
        """The rows and scores of these users' cells, which must have been `wanted`."""
        rows, columns = self._locate(cells)
        return rows, self.values[rows, columns]

    def leaders(self, depth: int) -> Floats:
        """Each row's highest scores, in falling order."""
        depth = min(depth, len(self.items))
        return np.sort(np.partition(self.values, -depth, axis=1)[:, -depth:], axis=1)[:, ::-1]

    def reaching(self, cuts: Floats) -> tuple[Integers, Integers, Floats]:
        """The rows, items and scores of the unrated cells that reach their row's cut."""
        cuts = np.maximum(cuts, np.finfo(self.values.dtype).min)
        rows, columns = np.divmod(np.flatnonzero(self.values >= cuts[:, None]), len(self.items))
        return rows, self.items[columns], self.values[rows, columns]

    def _locate(self, cells: RatingMatrix) -> tuple[Integers, Integers]:
        own = cells.csr[self.users]
        rows = np.repeat(np.arange(len(self.users)), np.diff(own.indptr))
        if len(self.items) == cells.shape[1]:
            return rows, own.indices
        columns = np.searchsorted(self.items, own.indices).clip(max=len(self.items) - 1)
        is_held = self.items[columns] == own.indices
        return rows[is_held], columns[is_held]


def _may_lead(values: Floats, depth: int) -> Mask:
    """The columns that may be among some row's best, found without sorting any row.

    If `depth` groups of columns each hold a score of at least x, no lower score is among the best.
    """
    groups = 8 * depth
    grouped = values[:, : values.shape[1] // groups * groups].reshape(len(values), -1, groups)
    floors = np.partition(grouped.max(axis=1), -depth)[:, -depth]
    return np.asarray((values >= floors[:, None]).any(axis=0))


def map_blocks(work: Callable[[Integers], Done], users: Integers, items: int) -> Iterator[Done]:
    """Do the work on every core, for as many users at a time as keep their scores in the cache."""
    size = max(_MIN_BLOCK, _BLOCK_CELLS // items)
    return on_every_core(work, np.split(users, range(size, len(users), size)))
