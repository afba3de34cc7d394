"""The log itself, which needs no model: its volume, and the level of its click rate."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.record import Record
from clicklens.ctr.estimates import Estimate, log_click_rate
from clicklens.ctr.monitoring.measure import POOLED_DAYS, Measure, as_factor, departs
from clicklens.ctr.monitoring.tracking import Traffic
from clicklens.settings.monitoring import MonitorSettings

USUAL_DAYS = 14
_LEAST_DAYS = 3
_USUAL_RANGE = (0.1, 0.9)  # quantiles of the days' views: weekends are inside, outliers not
_DEVIATIONS = 4.0
_SPANS = {"day": 1, "week": POOLED_DAYS}


def measure_volume(
    today: Traffic, earlier: Sequence[Traffic], settings: MonitorSettings
) -> Measure:
    """The day's views, with the range that raises no alert."""
    if len(earlier) < _LEAST_DAYS:
        return Measure("views", None, today.views)
    least, most = np.quantile([day.views for day in earlier], _USUAL_RANGE).tolist()
    low = max(0.0, min(least / settings.volume, least - _DEVIATIONS * math.sqrt(least)))
    high = max(most * settings.volume, most + _DEVIATIONS * math.sqrt(most))
    alert = f"{today.day} has {today.views:,} views, where {least:,.0f} to {most:,.0f} are usual."
    is_usual = low <= today.views <= high
    return Measure("views", None, today.views, low, high, None if is_usual else alert)


def measure_level(
    record: Record, groups: Ints, day: date, settings: MonitorSettings
) -> list[Measure]:
    """The click rate of the day, and of the week, over that of the window's earlier days.

    On a busy board one day shows a change at once. A small or noisy board needs the week.
    """
    ages = day.toordinal() - record.first_day - np.arange(record.by_day.views.shape[1])
    measures: list[Measure] = []
    for name, span in _SPANS.items():
        if ages[-1] > 0 or ages[0] < span:
            break
        now, before = (_log_rate(record, groups, days) for days in (ages < span, ages >= span))
        change, alert = now.minus(before), None
        has_alert = any(measure.alert for measure in measures)
        if departs(change, math.log(settings.click_rate)) and not has_alert:
            alert = (
                f"The click rate has {'risen' if change.value > 0 else 'fallen'} from "
                f"{math.exp(before.value):.2%} to {math.exp(now.value):.2%} in the last {name}."
            )
        measures.append(Measure("level", name, *as_factor(change), alert))
    return measures


def _log_rate(record: Record, groups: Ints, is_counted: Mask) -> Estimate:
    days = is_counted.astype(float)
    return log_click_rate(record.by_day.clicks @ days, record.by_day.views @ days, groups)
