"""Where on the page each job stood, by kind of search and by day: the position curve's evidence."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Ints
from clicklens.ctr.packing import storable


@storable("placements")
@dataclass(frozen=True)
class Placements:
    rows: pa.Table
    """job, search, age, position, views and clicks, sorted in that order.

    `search` numbers a job's queries and contexts, and `age` is the job's, in days.
    """
    jobs: Ints
    """The jobs whose rows are used. `take` changes only this, and does not copy `rows`."""

    def take(self, rows: Ints) -> "Placements":
        return replace(self, jobs=self.jobs[rows])

    def table(self) -> pa.Table:
        return self.rows.filter(np.isin(self.rows["job"].to_numpy(), self.jobs))
