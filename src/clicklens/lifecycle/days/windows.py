"""The days that a run reads, and the artifacts that it makes of them before it trains."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from clicklens.ctr.data.aggregates import counts_by_position
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class WindowBounds:
    """The `window_days` days that end on `day`, less those in `excluded`."""

    day: date
    window_days: int
    excluded: tuple[date, ...] = ()

    @classmethod
    def of(cls, warehouse: Warehouse, day: date, window_days: int | None = None) -> "WindowBounds":
        """The window that a run for `day` reads. By default it is as long as the settings say."""
        window_days = window_days or warehouse.context.settings.window_days
        return cls(day, window_days, tuple(exclusions(warehouse, day, window_days)))

    def days(self, warehouse: Warehouse) -> list[date]:
        """Those that have views or counts."""
        loaded = (day for day in warehouse.days() if day not in self.excluded)
        return [day for day in loaded if 0 <= (self.day - day).days < self.window_days]

    def open(self, warehouse: Warehouse) -> AbstractContextManager[DuckDBPyConnection]:
        return warehouse.window(self.day, self.window_days, self.excluded)

    def record_of(self, warehouse: Warehouse, jobs: Jobs) -> Counts:
        """The jobs' views and clicks in this window, by position."""
        numbered = pa.table({"job": np.arange(len(jobs), dtype=np.int32), "job_id": jobs.ids})
        with self.open(warehouse) as connection:
            return counts_by_position(connection, numbered)

    def until(self, day: date) -> "WindowBounds":
        """The same window, cut short at an earlier day."""
        excluded = tuple(other for other in self.excluded if other <= day)
        return WindowBounds(day, self.window_days - (self.day - day).days, excluded)


@dataclass(frozen=True)
class PreparedWindow:
    bounds: WindowBounds
    snapshot: Artifact
    filtered: Artifact
    features: Artifact


def is_overtaken(warehouse: Warehouse, day: date, other: date | None) -> bool:
    """Whether what was made for the day `other` is newer than what a run for `day` makes.

    If `other` lies after the newest real day, its rows were misdated or have been unloaded. It
    then counts as the newest real day.
    """
    newest = warehouse.unfinished_day() or warehouse.newest_day()
    return other is not None and day < min(other, newest or other)
