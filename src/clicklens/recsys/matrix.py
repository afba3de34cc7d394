"""Ratings as a sparse users x items matrix, laid out for the kernels from either side."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_BLOCKS = 64


class Rows(NamedTuple):
    """A SciPy CSR matrix's arrays, for numba. Unsigned indices skip its test for negative ones."""

    starts: Integers
    columns: Integers
    values: Floats
    blocks: Integers
    """Bounds of runs of rows with about equal numbers of cells: the units of parallel work."""

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts).astype(np.int64)


@dataclass(frozen=True)
class RatingMatrix:
    """One cell per rating, sorted by user and then item. A rating of 0 stars is still a cell."""

    users: Integers
    items: Integers
    stars: Floats
    shape: tuple[int, int]
    top: float
    """Ratings from this one up are top ratings."""
    counts_per_star: int = 1
    is_implicit: bool = False
    """The stars are the strengths of interactions, and say nothing about liking."""

    @classmethod
    def of_pairs(cls, users: Integers, items: Integers, shape: tuple[int, int]) -> "RatingMatrix":
        """A 1 for each distinct pair."""
        users, items = np.divmod(np.unique(users.astype(np.int64) * shape[1] + items), shape[1])
        cells = users.astype(np.int32), items.astype(np.int32), np.ones(len(users))
        return cls(*cells, shape, top=1, is_implicit=True)

    def __len__(self) -> int:
        return len(self.stars)

    def where(self, keep: Mask) -> "RatingMatrix":
        return replace(self, users=self.users[keep], items=self.items[keep], stars=self.stars[keep])

    def without(self, other: "RatingMatrix") -> "RatingMatrix":
        return self.where(~np.isin(self.keys, other.keys, assume_unique=True))

    def cells_of(self, users: Integers) -> Integers:
        """The positions of these users' cells."""
        lengths = self.per_user[users]
        shifts = self.csr.indptr[users] - (np.cumsum(lengths) - lengths)
        return np.asarray(np.arange(lengths.sum()) + np.repeat(shifts, lengths))

    @property
    def is_graded(self) -> bool:
        """Whether the ratings tell what a user liked more, and what less."""
        return not self.is_implicit and len(self) > 0 and bool(np.ptp(self.stars) > 0)

    @property
    def is_large(self) -> bool:
        """Whether there are enough ratings, in total and per user and item, for many factors."""
        return len(self) > max(300_000, 20 * sum(self.shape))

    @cached_property
    def ones(self) -> "RatingMatrix":
        """Which cells are rated, whatever the rating."""
        return replace(self, stars=np.ones(len(self)), top=1)

    @cached_property
    def counts(self) -> "RatingMatrix":
        """The ratings as the whole numbers that a Poisson model observes."""
        counts = np.rint(self.stars * self.counts_per_star)
        return RatingMatrix(
            self.users, self.items, counts, self.shape, float(counts.max(initial=0))
        )

    @cached_property
    def csr(self) -> Any:
        starts = np.searchsorted(self.users, np.arange(self.shape[0] + 1))
        cells = self.stars.astype(np.float32), self.items, starts
        return scipy.sparse.csr_matrix(cells, shape=self.shape)

    @cached_property
    def by_user(self) -> Rows:
        return _rows(self.csr)

    @cached_property
    def by_item(self) -> Rows:
        return _rows(self.csr.tocsc())

    @cached_property
    def per_user(self) -> Integers:
        return np.bincount(self.users, minlength=self.shape[0])

    @cached_property
    def per_item(self) -> Integers:
        return np.bincount(self.items, minlength=self.shape[1])

    @property
    def keys(self) -> Integers:
        return self.users.astype(np.int64) * self.shape[1] + self.items


def _rows(compressed: Any) -> Rows:
    starts = compressed.indptr
    blocks = np.searchsorted(starts, np.linspace(0, starts[-1], _BLOCKS + 1))
    blocks[-1] = len(starts) - 1
    columns = compressed.indices.astype(np.uint32)
    return Rows(starts.astype(np.uint64), columns, compressed.data, blocks)
