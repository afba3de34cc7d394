"""Where a model's scores put each held-out item.

A place is two numbers: how many candidates score higher, and how many score the same, the item
itself included. Every ranking metric follows from those, as its expectation over the orders of
the ties.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clicklens.recsys.blocks import ScoreBlock, map_blocks
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.scorer import Scorer

Candidates = Literal["all", "tested", "listed"]
COVERAGE_DEPTH = 10


@dataclass(frozen=True)
class Fold:
    """The ratings that a model learns from, and the held-out ones that it is evaluated on."""

    known: RatingMatrix
    """What the model learned from. These items do not compete."""
    held_out: RatingMatrix
    listed: RatingMatrix | None = None
    """The other items of each user's list, under a protocol that lists its candidates."""

    @property
    def work(self) -> float:
        """The cost of ranking once, in the unit of `Recommender.work`."""
        cells = int(np.count_nonzero(self.held_out.per_user)) * self.known.shape[1]
        return 4 * cells + 300 * (len(self.held_out) + len(self.listed or ())) + 1e7

    def candidates(self, which: Candidates) -> Integers:
        """The length of each user's full list. It is 0 if the protocol lists nothing for them."""
        if which == "all":
            return self.known.shape[1] - self.known.per_user
        if which == "tested" or self.listed is None:
            return self.held_out.per_user
        return np.where(self.listed.per_user > 0, self.listed.per_user + self.held_out.per_user, 0)


@dataclass(frozen=True)
class Places:
    above: Integers
    tied: Integers


@dataclass(frozen=True)
class Placement:
    """The scores and places of the held-out ratings, in their order."""

    scores: Floats
    among: Mapping[Candidates, Places]
    popularity: Mapping[int, Floats]
    """By list length, for each user: the share of the users who rated an item on their list."""
    coverage: float
    """The expected share of all items that are in the top ten of some tested, warm user."""


def rank(scorer: Scorer, fold: Fold, depth: int, list_lengths: Sequence[int] = ()) -> Placement:
    """Places over all items are exact down to `depth`, and left out if it is 0.

    Popularity and coverage are measured only if `list_lengths` are given.
    """
    known, held_out, listed = fold.known, fold.held_out, fold.listed
    wanted = [held_out] if listed is None else [held_out, listed]
    depth = min(max(depth, COVERAGE_DEPTH, *list_lengths) if depth else 0, known.shape[1])
    scores = [np.zeros(len(cells)) for cells in wanted]
    above, tied = np.empty((2, len(held_out)), np.int64)
    popularity = {length: np.full(known.shape[0], np.nan) for length in list_lengths}

    def place(users: Integers) -> Floats | float:
        block = ScoreBlock.of(scorer, known, users, depth, *wanted)
        for cells, store in zip(wanted, scores, strict=True):
            store[cells.cells_of(users)] = block.at(cells)[1]
        if not depth:
            return 0.0
        leaders, own = block.leaders(depth), held_out.cells_of(users)
        above[own], tied[own] = _place_among_all(block.values, leaders, *block.at(held_out))
        if not list_lengths:
            return 0.0
        lists = _TopLists(block, leaders, known)
        for length, values in popularity.items():
            values[users] = lists.popularity(length)
        return lists.log_chance_unlisted(COVERAGE_DEPTH)

    log_unlisted = sum(map_blocks(place, np.flatnonzero(held_out.per_user), known.shape[1]))
    among: dict[Candidates, Places] = {"tested": place_among(scores[0], held_out.users)}
    if depth:
        among["all"] = Places(above, tied)
    if listed is not None:
        together = place_among(np.concatenate(scores), np.append(held_out.users, listed.users))
        among["listed"] = Places(together.above[: len(held_out)], together.tied[: len(held_out)])
    return Placement(scores[0], among, popularity, float(np.mean(-np.expm1(log_unlisted))))


def place_among(scores: Floats | Integers, users: Integers) -> Places:
    """The place of each score among those of the same user."""
    levels = np.unique(-scores, return_inverse=True)[1]
    keys = users.astype(np.int64) * len(scores) + levels
    _, group, tied = np.unique(keys, return_inverse=True, return_counts=True)
    per_user = np.bincount(users)
    above = (np.cumsum(tied) - tied)[group] - (np.cumsum(per_user) - per_user)[users]
    return Places(above, tied[group])


def _place_among_all(
    block: Floats, leaders: Floats, rows: Integers, scores: Floats
) -> tuple[Integers, Integers]:
    """`leaders` are each row's highest scores. A lower score is placed just below them."""
    above, tied = np.full(len(rows), leaders.shape[1]), np.ones(len(rows), np.int64)
    last = leaders[:, -1]
    leads = np.flatnonzero(scores >= last[rows])
    rivals, own = leaders[rows[leads]], scores[leads, None]
    above[leads], tied[leads] = (rivals > own).sum(axis=1), (rivals == own).sum(axis=1)
    # A tie with the last of the leaders may run on below them.
    is_last = scores == last[rows]
    tie_rows, which = np.unique(rows[is_last], return_inverse=True)
    tied[is_last] = (block[tie_rows] == last[tie_rows, None]).sum(axis=1)[which]
    return above, tied


class _TopLists:
    """What is on some users' lists. Items tied at the end of a list share its free places."""

    def __init__(self, block: ScoreBlock, leaders: Floats, known: RatingMatrix) -> None:
        self._leaders, self._known = leaders, known
        self._rows, self._items, self._scores = block.reaching(leaders[:, -1])
        self._is_warm = known.per_user[block.users] > 0

    def popularity(self, length: int) -> Floats:
        shares = self._known.per_item[self._items] / np.count_nonzero(self._known.per_user)
        chances = self._chances(length)
        return self._by_row(chances * shares) / self._by_row(chances)

    def log_chance_unlisted(self, length: int) -> Floats:
        """For each item, the log of the chance that it is on no warm user's list."""
        with np.errstate(divide="ignore"):
            logs = np.log1p(-self._chances(length) * self._is_warm[self._rows])
        return np.bincount(self._items, logs, self._known.shape[1]).astype(float)

    def _chances(self, length: int) -> Floats:
        length = min(length, self._leaders.shape[1])
        cut = self._leaders[self._rows, length - 1]
        is_above, is_tied = self._scores > cut, self._scores == cut
        share = (length - self._by_row(is_above)) / np.maximum(self._by_row(is_tied), 1)
        return np.where(is_tied, np.minimum(share, 1)[self._rows], is_above)

    def _by_row(self, values: Floats) -> Floats:
        return np.bincount(self._rows, values, len(self._leaders)).astype(float)
