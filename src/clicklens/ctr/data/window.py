"""The jobs of a window of days, with their views and clicks, and whether each passed the filter."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Record
from clicklens.ctr.packing import storable


@storable("window")
@dataclass(frozen=True)
class Window:
    """It includes the jobs that failed the filter: rates, the level and calibration need them."""

    jobs: Jobs
    record: Record
    is_kept: Mask
    is_active: Mask

    def __len__(self) -> int:
        return len(self.jobs)

    def take(self, rows: Ints) -> "Window":
        jobs, record = self.jobs.take(rows), self.record.take(rows)
        return Window(jobs, record, self.is_kept[rows], self.is_active[rows])

    def where(self, is_chosen: Mask) -> "Window":
        return self if is_chosen.all() else self.take(np.flatnonzero(is_chosen))

    def kept(self) -> "Window":
        return self.where(self.is_kept)

    def viewed(self) -> "Window":
        return self.where(self.record.views > 0)
