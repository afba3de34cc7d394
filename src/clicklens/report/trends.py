"""The monitoring history as charts: of the board, and of the live model's predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.report.charts import Plot, Series


@dataclass(frozen=True)
class _Trend:
    title: str
    axis: str
    note: str
    level: int | None = None
    """Where a dashed line stands: 0 for a gain, and 1 for a ratio."""


_BAND = "The true value is likely to lie in the band."
_MEASURED = f"A running total against the control group: a point includes earlier days. {_BAND}"
_FORECAST = f"Estimated by reordering each day's logged pages. {_BAND}"
_LESS_ERROR = f"Above the dashed line, the model beats a simple guess. {_BAND}"
_RATIO = f"On the dashed line, the model predicted as many as came. {_BAND}"

_MEASURED_LIFTS = {
    "measured_lift": _Trend("Extra clicks so far", "extra clicks", _MEASURED, 0),
    "measured_applications_lift": _Trend(
        "Extra applications so far", "extra applications", _MEASURED, 0
    ),
    "measured_revenue_lift": _Trend("Extra revenue so far", "extra revenue", _MEASURED, 0),
}
_FORECAST_LIFTS = {
    "lift": _Trend("Extra clicks, forecast", "extra clicks", _FORECAST, 0),
    "applications_lift": _Trend("Extra applications, forecast", "extra applications", _FORECAST, 0),
}
_TRAFFIC = {
    "click_rate": _Trend(
        "Share of views that were clicked",
        "clicks per view",
        "Of all visitors, with any control group. It also moves with the ads and the day, so its "
        "rise or fall is not what the model won.",
    ),
    "application_rate": _Trend(
        "Applications per click", "applications per click", "Counted on the day of applying."
    ),
    "views": _Trend("Views of ads", "views", "A day outside the band raises an alert."),
}
_ON_SEARCHES = {
    "search_gain": _Trend("Error saved in predicting clicks", "error saved", _LESS_ERROR, 0),
    "search_calibration": _Trend("Predicted and real clicks", "predicted ÷ real", _RATIO, 1),
    "application_gain": _Trend("Error saved on applications", "error saved", _LESS_ERROR, 0),
    "application_calibration": _Trend(
        "Predicted and real applications", "predicted ÷ real", _RATIO, 1
    ),
}
_ON_NEW_ADS = {
    "gain": _Trend("Error saved on new ads", "error saved", _LESS_ERROR, 0),
    "calibration": _Trend("Predicted and real clicks on new ads", "predicted ÷ real", _RATIO, 1),
}
# By a trend's level: how far a day with few clicks may stretch the axis, and what the axis covers.
_REACH: dict[int | None, tuple[float, float]] = {0: (-1.0, 3.0), 1: (0.0, 3.0)}
_COVERS: dict[int | None, Sequence[float]] = {0: (0.0,), 1: (0.5, 1.5)}


def board_trends(history: Sequence[DatedMeasure]) -> list[Plot]:
    """The lift and the traffic. A measurement takes the place of the forecast."""
    is_measured = any(one.metric == "measured_lift" for one in history)
    return list(_charts(history, (_MEASURED_LIFTS if is_measured else _FORECAST_LIFTS) | _TRAFFIC))


def model_trends(history: Sequence[DatedMeasure]) -> list[Plot]:
    """Of the search model where there is one, since its predictions are the ones served."""
    has_searches = any(one.metric == "search_gain" for one in history)
    return list(_charts(history, _ON_SEARCHES if has_searches else _ON_NEW_ADS))


def _charts(history: Sequence[DatedMeasure], trends: Mapping[str, _Trend]) -> Iterator[Plot]:
    whole = [one for one in history if one.segment is None and one.value is not None]
    for metric, trend in trends.items():
        measures = [one for one in whole if one.metric == metric]
        if len(measures) < 2:  # one point is no trend
            continue
        days, values, low, high = _fields(measures, "day", "value", "low", "high")
        series = [Series("", days, values, low, high)]
        if alerts := [measure for measure in measures if measure.alert]:
            alert_days, alert_values = _fields(alerts, "day", "value")
            series.append(Series("alert", alert_days, alert_values, style="points"))
        if trend.level is not None:
            series.append(Series("", days, [trend.level] * len(days), style="reference"))
        reach = _REACH.get(trend.level)
        is_cut = reach and any(one and one > max(reach[1], *values) for one in high)
        yield Plot(
            trend.title,
            series,
            y_label=trend.axis,
            note=trend.note + (" The band goes on above the chart." if is_cut else ""),
            is_y_percent=trend.level != 1 and metric != "views",
            y_covers=_COVERS.get(trend.level, (0, 1.2 * max(values))),
            y_reach=reach,
        )


def _fields(measures: Sequence[DatedMeasure], *names: str) -> tuple[list[Any], ...]:
    return tuple([getattr(measure, name) for measure in measures] for name in names)
