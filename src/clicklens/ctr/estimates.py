"""Ratios and their standard errors, allowing for the correlation among an employer's jobs.

A hundred jobs of one employer are so alike that they are hardly more evidence than one job.
So each employer is a cluster: errors come from the jackknife over clusters, and intervals from
Student's t with one degree of freedom fewer than there are clusters.
"""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import stdtrit

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import LEAST_EMPLOYERS, Jobs


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    groups: int

    def interval(self, risk: float) -> tuple[float, float]:
        """The range that misses the truth with probability `risk`. One group gives no bounds."""
        if self.groups < 2:
            return -math.inf, math.inf
        margin = float(stdtrit(self.groups - 1, 1 - risk / 2)) * self.error
        return self.value - margin, self.value + margin

    def minus(self, other: "Estimate") -> "Estimate":
        error = math.hypot(self.error, other.error)
        return Estimate(self.value - other.value, error, min(self.groups, other.groups))


def ratio_of_sums(top: Floats, bottom: Floats, groups: Ints) -> Estimate:
    """`top.sum() / bottom.sum()`. `bottom` is positive, and `groups` numbers the related rows."""
    tops, bottoms = np.bincount(groups, top), np.bincount(groups, bottom)
    tops, bottoms = tops[bottoms > 0], bottoms[bottoms > 0]
    value = float(tops.sum() / bottoms.sum())
    others = bottoms.sum() - bottoms
    if not (others > 0).all():
        return Estimate(value, math.inf, 1)
    left_out = (tops.sum() - tops) / others
    return Estimate(value, math.sqrt((len(tops) - 1) * left_out.var()), len(tops))


def log_click_rate(clicks: Floats, exposure: Floats, groups: Ints) -> Estimate:
    """The log of clicks per unit of exposure, with at least the error of a Poisson count."""
    rate = ratio_of_sums(clicks, exposure, groups)
    count, total = max(float(clicks.sum()), 0.5), float(exposure.sum())
    error = max(rate.error * total / count, count**-0.5)
    return Estimate(math.log(count / total), error, rate.groups)


def cluster_ids(jobs: Jobs) -> pa.ChunkedArray:
    """Each job's cluster: its employer, or the job itself on a board with very few employers."""
    if pc.count_distinct(jobs.attributes["employer"]).as_py() < LEAST_EMPLOYERS:
        return jobs.ids
    return pc.coalesce(jobs.attributes["employer"].cast(jobs.ids.type), jobs.ids)


def numbered(names: pa.ChunkedArray) -> Ints:
    numbers: Ints = names.combine_chunks().dictionary_encode().indices.to_numpy()
    return numbers
