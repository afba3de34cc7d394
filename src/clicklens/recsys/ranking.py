"""Where a model's scores put each held-out item.

A place is two numbers: how many candidates score higher, and how many score the same, the item
itself included. Every ranking metric follows from those, as its expectation over the orders of
the ties. Users are scored a block at a time, so memory does not grow with users x items.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix
from clicklens.recsys.turns import own_turn
from clicklens.threads import cores

Scorer = Callable[[Integers], Floats]

DEPTH = 100
"""Places over all items are exact down to here."""
COVERAGE_DEPTH = 10
_BLOCK_CELLS = 1_000_000
_MIN_BLOCK = 32


@dataclass(frozen=True)
class Places:
    above: Integers
    tied: Integers
    candidates: Integers
    """For each user, the length of the full list."""


@dataclass(frozen=True)
class Placement:
    """The scores and places of the held-out ratings, in their order."""

    scores: Floats
    among_all: Places
    among_tested: Places
    coverage: float
    """The expected share of all items that are in the top ten of some tested, warm user."""


def rank(scorer: Scorer, known: RatingMatrix, held_out: RatingMatrix) -> Placement:
    """Place the held-out items among all that their user has not rated, and among themselves."""
    scores = np.empty(len(held_out))
    above, tied = np.empty((2, len(held_out)), np.int64)

    def place(users: Integers) -> Floats:
        block = unrated_scores(scorer, known, users)
        leaders = _leaders(block)
        cells = slice(*held_out.csr.indptr[[users[0], users[-1] + 1]])
        rows = np.searchsorted(users, held_out.users[cells])
        scores[cells] = own = block[rows, held_out.items[cells]]
        above[cells], tied[cells] = _place_among_all(block, leaders, rows, own)
        return _log_unseen(block, leaders, known.per_user[users] > 0)

    log_unseen = sum(map_blocks(place, np.flatnonzero(held_out.per_user), known.shape[1]))
    among_all = Places(above, tied, known.shape[1] - known.per_user)
    coverage = float(np.mean(-np.expm1(log_unseen)))
    return Placement(scores, among_all, place_among_tested(scores, held_out), coverage)


def map_blocks(work: Callable[[Integers], Floats], users: Integers, items: int) -> Iterator[Floats]:
    """Do the work on every core, for as many users at a time as keep their scores in the cache."""
    size = max(_MIN_BLOCK, _BLOCK_CELLS // items)
    with own_turn(), ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, np.split(users, range(size, len(users), size)))


def unrated_scores(scorer: Scorer, known: RatingMatrix, users: Integers) -> Floats:
    """The users' scores, with minus infinity for what they have already rated."""
    block = scorer(users)
    if not np.isfinite(block).all():
        raise FloatingPointError("some scores are not finite")
    rated = known.csr[users]
    block[np.repeat(np.arange(len(users)), np.diff(rated.indptr)), rated.indices] = -np.inf
    return block


def place_among_tested(scores: Floats, held_out: RatingMatrix) -> Places:
    levels = np.unique(-scores, return_inverse=True)[1]
    keys = held_out.users.astype(np.int64) * len(scores) + levels
    _, group, tied = np.unique(keys, return_inverse=True, return_counts=True)
    earlier = (np.cumsum(tied) - tied)[group]
    return Places(earlier - held_out.csr.indptr[held_out.users], tied[group], held_out.per_user)


def _leaders(block: Floats) -> Floats:
    """Each row's highest scores, in falling order."""
    depth = min(DEPTH, block.shape[1])
    return np.sort(np.partition(block, -depth, axis=1)[:, -depth:], axis=1)[:, ::-1]


def _place_among_all(
    block: Floats, leaders: Floats, rows: Integers, scores: Floats
) -> tuple[Integers, Integers]:
    above, tied = np.full(len(rows), DEPTH), np.ones(len(rows), np.int64)
    last = leaders[:, -1]
    leads = np.flatnonzero(scores >= last[rows])
    rivals, own = leaders[rows[leads]], scores[leads, None]
    above[leads], tied[leads] = (rivals > own).sum(axis=1), (rivals == own).sum(axis=1)
    # A tie with the last of the leaders may run on below them.
    is_last = scores == last[rows]
    tie_rows, which = np.unique(rows[is_last], return_inverse=True)
    tied[is_last] = (block[tie_rows] == last[tie_rows, None]).sum(axis=1)[which]
    return above, tied


def _log_unseen(block: Floats, leaders: Floats, is_counted: Mask) -> Floats:
    """For each item, the log of the chance that it is in none of these users' top ten."""
    depth = min(COVERAGE_DEPTH, block.shape[1])
    cut = np.maximum(leaders[:, depth - 1], np.finfo(block.dtype).min)
    reaches = block >= np.where(is_counted, cut, np.inf)[:, None]
    rows, items = np.divmod(np.flatnonzero(reaches), block.shape[1])
    is_tied = block[rows, items] == cut[rows]
    free = depth - np.bincount(rows[~is_tied], minlength=len(block))
    ties = np.maximum(np.bincount(rows[is_tied], minlength=len(block)), 1)
    chance = np.where(is_tied, np.minimum(free / ties, 1)[rows], 1)
    with np.errstate(divide="ignore"):
        return np.bincount(items, np.log1p(-chance), block.shape[1]).astype(float)
