"""The day's measures that come one for each industry or feature."""

import math
from collections.abc import Callable, Iterator, Sequence

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.report.charts import Comparison, PointRange
from clicklens.report.page import Block

_MOST_ROWS = 10
_GROUPS = ["", "alert"]
_RATIOS = (0.2, 5.0)  # the axis of predicted over real clicks
_WIDEST = 100  # an interval whose ends are further apart than this factor says nothing


def calibration_by_industry(today: Sequence[DatedMeasure]) -> Iterator[Block]:
    """The best-measured industries. Those furthest from 1 would only be the thinnest."""
    industries = _estimates(today, "calibration")
    judged = [one for one in industries if one.group or _width(one) <= _WIDEST]
    if industries and not judged:
        yield "Calibration by industry: each has too few clicks on new jobs to judge."
    if not judged:
        return
    note = "The newest jobs. An arrow marks an interval that leaves the chart."
    if len(judged) > _MOST_ROWS:
        note += f" The {_MOST_ROWS} best measured of {len(judged)} industries."
    if thin := len(industries) - len(judged):
        note += f" {thin} more {'has' if thin == 1 else 'have'} too few clicks to judge."
    title, axis = "Calibration by industry", "predicted over real clicks"
    yield Comparison(title, _first(judged, _width), axis, note, "z.2f", 1, _GROUPS, _RATIOS)


def feature_drift(today: Sequence[DatedMeasure]) -> Iterator[Block]:
    if features := _estimates(today, "drift"):
        note = "The newest jobs."
        if len(features) > _MOST_ROWS:
            note += f" The {_MOST_ROWS} of {len(features)} that lie furthest from 0."
        shown = _first(features, lambda one: -abs(one.value))
        axis = "shift of new jobs, in deviations"
        yield Comparison("Feature drift", shown, axis, note, "z.2f", 0, _GROUPS)


def _estimates(today: Sequence[DatedMeasure], metric: str) -> list[PointRange]:
    return [
        PointRange(one.segment, one.value, one.low, one.high, "alert" if one.alert else "")
        for one in today
        if one.metric == metric and one.segment is not None and one.value is not None
    ]


def _first(estimates: list[PointRange], rank: Callable[[PointRange], float]) -> list[PointRange]:
    """As many as fit, those with an alert before any other, in the order of their values."""
    chosen = sorted(estimates, key=lambda one: (not one.group, rank(one)))[:_MOST_ROWS]
    return sorted(chosen, key=lambda one: -one.value)


def _width(ratio: PointRange) -> float:
    return ratio.high / ratio.low if ratio.low and ratio.high else math.inf
