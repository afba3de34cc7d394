"""A day's monitoring figures, and the rules that all metrics share."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.estimates import Estimate
from clicklens.documents import Document

RISK = 0.001
"""The chance that a metric's interval misses the truth on a day, divided among its segments."""

POOLED_DAYS = 7
"""The most days that are taken together when one has too little data."""


@dataclass(frozen=True)
class Measure:
    metric: str
    segment: str | None
    value: float | None
    low: float | None = None
    high: float | None = None
    alert: str | None = None


@dataclass(frozen=True, kw_only=True)
class DatedMeasure(Measure):
    """A row of the monitoring history."""

    day: date
    model: str | None


class DayMonitoring(Document):
    """A day's measures. A bound that the data do not give is stored as null."""

    FILE = "monitoring.json"

    day: date
    model: str | None
    """The version of the model that was judged: the one that was live before the day."""
    first_day: date
    """Where the day had too few new jobs, those since this day were judged with them."""
    jobs: int
    """How many new jobs the model was judged on."""
    measures: list[Measure]


def departs(estimate: Estimate, size: float, risk: float = RISK, origin: float = 0.0) -> bool:
    """Whether the estimate is over `size` from the origin, and its interval excludes the origin."""
    low, high = estimate.interval(risk)
    return abs(estimate.value - origin) > size and not low <= origin <= high


def as_factor(log_estimate: Estimate, risk: float = RISK) -> tuple[float, float, float]:
    """The value and the bounds of a ratio, from the estimate of its log."""
    with np.errstate(over="ignore"):
        value, low, high = np.exp([log_estimate.value, *log_estimate.interval(risk)]).tolist()
    return value, low, high


def sample(is_chosen: Mask, most: int, random: np.random.Generator) -> Ints:
    """The chosen rows in order, thinned at random if they are more than `most`."""
    rows = np.flatnonzero(is_chosen)
    return rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))
