"""How the live model has fared on each day's views, and whether the logs look as usual."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.monitoring.wording import comparison_sentence
from clicklens.evidence.headline import Headline
from clicklens.report.charts import Comparison, Plot, PointRange, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table

_USUAL = "The band is the range that raises no alert."
_INTERVAL = "Each day's new jobs, under the model that was live. The band allows for noise."
_FEW_VIEWS = f"{_INTERVAL} New jobs have few views, so this gain is lower than in validation."
_REPLAYED = "The engine's pages of each day, in the live model's order. The band is a 95% interval."
_MEASURED = "Against the control group, over the window up to each day. The band is a 95% interval."
_PAIRED = "Both models on each day's views. Below zero is better. The band is a 95% interval."
_SEARCHES = "Each day's views, under the search model that was live. The band allows for noise."
_APPLIED = "Each day's clicks, and their applications of the same day. The band allows for noise."
_STAMPED = "The applications that were made on each day, over that day's clicks."
_HISTORIES = {
    # metric: title, axis, note, ideal value
    "measured_lift": ("Measured lift", "further clicks", _MEASURED, 0),
    "measured_applications_lift": (
        "Measured lift in applications",
        "further applications",
        _MEASURED,
        0,
    ),
    "measured_revenue_lift": ("Measured lift in revenue", "further revenue", _MEASURED, 0),
    "lift": ("Forecast lift", "further clicks", _REPLAYED, 0),
    "applications_lift": ("Forecast lift in applications", "further applications", _REPLAYED, 0),
    "against_last_week": ("Against last week's model", "change in log loss", _PAIRED, 0),
    "search_gain": ("Gain of the search model", "log loss saved on a constant", _SEARCHES, 0),
    "search_calibration": (
        "Calibration of the search model",
        "predicted over real clicks",
        _SEARCHES,
        1,
    ),
    "application_gain": ("Gain on applications", "log loss saved on one rate", _APPLIED, 0),
    "application_calibration": (
        "Calibration of applications",
        "predicted over real applications",
        _APPLIED,
        1,
    ),
    "gain": ("Gain on new jobs", "gain over a constant", _FEW_VIEWS, 0),
    "calibration": ("Calibration on new jobs", "predicted over real clicks", _INTERVAL, 1),
    "click_rate": (
        "Click rate",
        "clicks per view",
        "As logged, with no correction for position.",
        None,
    ),
    "application_rate": ("Application rate", "applications per click", _STAMPED, None),
    "views": ("Log volume", "views", _USUAL, None),
}
# The other metrics are percentages.
_PLAIN_NUMBERS = ("search_calibration", "application_calibration", "calibration", "views")
# How far the band of a day with few clicks may stretch an axis, by the metric's ideal value.
_REACH = {0: (-0.5, 2.0), 1: (0.0, 3.0)}
_MOST_ROWS = 10
_GROUPS = ["", "alert"]
_RATIOS = (0.2, 5.0)  # the axis of predicted over real clicks
_WIDEST = 100  # an interval whose ends are further apart than this factor says nothing


def monitoring_section(
    history: Sequence[DatedMeasure], day: date, headline: Headline | None
) -> PageSection:
    measured = [measure for measure in history if measure.value is not None]
    today = [measure for measure in measured if measure.day == day]
    blocks: list[Block] = [comparison_sentence(m) for m in today if m.metric == "against_last_week"]
    if headline and not headline.kind:
        blocks += headline.summary
    blocks += [*trend_charts(history), *_calibration_by_industry(today), *_feature_drift(today)]
    blocks += _alerts(history)
    if today:
        names = ("metric", "segment", "value", "low", "high")
        columns = [Column(name.capitalize(), ",.6g" if name in names[2:] else "") for name in names]
        rows = [[getattr(measure, name) for name in names] for measure in today]
        blocks.append(Table("Every measure of the day", columns, rows, is_folded=True))
    if not any(measure.metric in ("gain", "search_gain") for measure in measured):
        blocks.insert(0, "No live model has been judged yet: that takes a later day's new jobs.")
    return PageSection("Monitoring", blocks)


def trend_charts(history: Sequence[DatedMeasure]) -> Iterator[Plot]:
    for metric, (title, axis, note, ideal) in _HISTORIES.items():
        measures = [m for m in history if m.metric == metric and m.value is not None]
        if metric != "against_last_week":  # whose segment is the older model
            measures = [m for m in measures if m.segment is None]
        if not measures or (ideal is None and len(measures) == 1):
            continue
        days, values, low, high = _fields(measures, "day", "value", "low", "high")
        series = [Series("", days, values, low, high)]
        if alerts := [measure for measure in measures if measure.alert]:
            alert_days, alert_values = _fields(alerts, "day", "value")
            series.append(Series("alert", alert_days, alert_values, style="points"))
        if ideal is not None:
            series.append(Series("", days, [ideal] * len(days), style="reference"))
        reach = None if ideal is None else _REACH[ideal]
        is_percent = metric not in _PLAIN_NUMBERS
        yield Plot(title, series, "", axis, note, is_y_percent=is_percent, y_reach=reach)


def _alerts(history: Sequence[DatedMeasure]) -> Iterator[Table]:
    rows = [[measure.day, measure.alert] for measure in history if measure.alert]
    if rows:
        yield Table("Alerts", [Column("Day"), Column("Alert")], rows[::-1], is_folded=len(rows) > 8)


def _fields(measures: Sequence[DatedMeasure], *names: str) -> tuple[list[Any], ...]:
    return tuple([getattr(measure, name) for measure in measures] for name in names)


def _calibration_by_industry(today: Sequence[DatedMeasure]) -> Iterator[Block]:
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


def _feature_drift(today: Sequence[DatedMeasure]) -> Iterator[Block]:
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
