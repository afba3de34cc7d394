"""What happened to each job: its views and clicks by day, by position and by query."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse
from clicklens.ctr.data.placements import Placements
from clicklens.ctr.packing import storable

DEEPEST_POSITION = 100
"""Deeper positions count as this one."""


@storable("counts")
@dataclass(frozen=True)
class Counts:
    """Two matrices with a row for each job."""

    views: Sparse
    clicks: Sparse

    def take(self, rows: Ints) -> "Counts":
        return Counts(_take(self.views, rows), _take(self.clicks, rows))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.views + other.views, self.clicks + other.clicks)

    def with_empty_row(self) -> "Counts":
        """It comes last, so that the row -1 stands for a job without a record."""
        none = sparse.csr_array((1, self.views.shape[1]), dtype=self.views.dtype)
        return Counts(*(sparse.vstack([m, none], format="csr") for m in (self.views, self.clicks)))


@storable("job_record")
@dataclass(frozen=True)
class Record:
    """Column d of `by_day` is the day whose ordinal is `first_day + d`. Column 0 of
    `by_position` holds the views whose position was not logged. `by_query` covers `queries`.
    """

    by_day: Counts
    by_position: Counts
    by_query: Counts
    first_day: int
    queries: list[str]
    placements: Placements | None

    def __len__(self) -> int:
        return int(self.by_day.views.shape[0])

    @cached_property
    def views(self) -> Floats:
        views: Floats = self.by_day.views.sum(axis=1)
        return views

    @cached_property
    def clicks(self) -> Floats:
        clicks: Floats = self.by_day.clicks.sum(axis=1)
        return clicks

    def take(self, rows: Ints) -> "Record":
        return replace(
            self,
            by_day=self.by_day.take(rows),
            by_position=self.by_position.take(rows),
            by_query=self.by_query.take(rows),
            placements=self.placements and self.placements.take(rows),
        )

    def first_seen(self) -> Ints:
        """The ordinal of each job's first day with a view, or 0 for a job without any."""
        views, is_viewed = self.by_day.views.sorted_indices(), self.views > 0
        days = np.zeros(len(self), np.int64)
        days[is_viewed] = self.first_day + views.indices[views.indptr[:-1][is_viewed]]
        return days


def _take(matrix: Sparse, rows: Ints) -> Sparse:
    """If only empty rows are left out, such as jobs without views, the entries are not copied."""
    starts = np.append(matrix.indptr[:1], matrix.indptr[1:][rows])
    if starts[-1] == matrix.nnz and np.array_equal(starts[:-1], matrix.indptr[:-1][rows]):
        parts = matrix.data, matrix.indices, starts
        return sparse.csr_array(parts, shape=(len(rows), matrix.shape[1]))
    return matrix[rows]
