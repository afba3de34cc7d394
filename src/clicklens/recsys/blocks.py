"""Scores for a block of users at a time, so that memory does not grow with users x items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.turns import Done, on_every_core

_BLOCK_CELLS = 1_000_000
_MIN_BLOCK = 48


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
        items = scorer.contenders(users, length) if depth else np.zeros(0, int)
        if items is None:
            items, values = np.arange(known.shape[1]), scorer.scores(users)
        else:
            is_held = np.zeros(known.shape[1], bool)
            for some in (items, *(cells.csr[users].indices for cells in wanted)):
                is_held[some] = True
            items = np.flatnonzero(is_held)
            values = scorer.scores_of(users, items)
        if not np.isfinite([values.min(), values.max()]).all():
            raise FloatingPointError("some scores are not finite")
        block = cls(users, items, values)
        values[block._locate(known)] = -np.inf
        return block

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


def map_blocks(work: Callable[[Integers], Done], users: Integers, items: int) -> Iterator[Done]:
    """Do the work on every core, for as many users at a time as keep their scores in the cache."""
    size = max(_MIN_BLOCK, _BLOCK_CELLS // items)
    return on_every_core(work, np.split(users, range(size, len(users), size)))
