"""The days that stay out of training and of the posterior.

Only releases are stored. The rest follows from the settings and the warehouse, so a
day that is restated with sound figures comes back by itself. Later days can show that a suspect
day was sound, or that it was broken, so a run sees only what was known at the end of its own day.
"""

from collections.abc import Iterator
from datetime import date, timedelta

from clicklens.ctr.monitoring.tracking import TrackingFault, Traffic, judge_days
from clicklens.lifecycle.state.storage import read_state
from clicklens.settings import Settings
from clicklens.warehouse import Warehouse

_LEAST_VIEWS = 20  # fewer could all be clicked by chance


def exclusions(
    warehouse: Warehouse, day: date | None = None, window_days: int | None = None
) -> dict[date, str]:
    """Each day up to `day` that is kept out, with the reason. `window_days` limits how far back."""
    last = day or date.max
    first = day - timedelta(window_days - 1) if day and window_days else date.min
    suspects = suspect_days(warehouse, first, last)
    reasons = {each: f"its tracking looks broken ({fault})" for each, fault in suspects.items()}
    return dict(sorted((reasons | unusable_days(warehouse, first, last)).items()))


def unusable_days(warehouse: Warehouse, first: date, last: date) -> dict[date, str]:
    """The days that are kept out for a sure cause, and not for an unusual click rate."""
    settings, reasons = warehouse.context.settings, {}
    for day in (day for day in warehouse.days() if first <= day <= last):
        totals = warehouse.totals(day)
        if lacks_clicks(warehouse, day):
            reasons[day] = "its clicks are missing"
        elif is_impossible_rate(totals.counted_views, totals.counted_clicks, settings):
            reasons[day] = "its click rate is above gate.max_ctr"
    named = (day for day in settings.exclude_days if first <= day <= last)
    return reasons | dict.fromkeys(named, "exclude_days names it")


def suspect_days(
    warehouse: Warehouse, first: date = date.min, last: date = date.max
) -> dict[date, TrackingFault]:
    """The days with a tracking alert that nobody has released, as of the end of `last`."""
    settings = warehouse.context.settings
    days, wanted_before = [], 2 * settings.monitoring.outage_days
    for traffic in traffic_back_from(warehouse, last):
        if is_impossible_rate(traffic.views, traffic.clicks, settings):
            continue  # it is kept out anyway, and must not be taken for the usual rate
        days.append(traffic)
        wanted_before -= traffic.day < first and traffic.clicks > 0
        if not wanted_before:
            break
    released = read_state(warehouse.context.workspace).released_days()
    return {
        day: fault
        for day, fault in judge_days(days[::-1], settings.monitoring).items()
        if day >= first and day not in released and not lacks_clicks(warehouse, day)
    }


def is_impossible_rate(views: int, clicks: int, settings: Settings) -> bool:
    return views >= _LEAST_VIEWS and clicks > settings.gate.max_ctr * views


def lacks_clicks(warehouse: Warehouse, day: date) -> bool:
    """True if the day has views but no file of clicks. That is not the same as zero clicks."""
    kinds = warehouse.kinds(day)
    return "views" in kinds and not kinds & {"clicks", "counts"}


def traffic_back_from(warehouse: Warehouse, last: date) -> Iterator[Traffic]:
    """The days with views, newest first, as they stood at the end of `last`."""
    for day in reversed(warehouse.days()):
        if day <= last and (totals := warehouse.totals(day)).counted_views:
            late = totals.late_clicks if day == last else 0
            yield Traffic(day, totals.counted_views, max(totals.counted_clicks - late, 0))
