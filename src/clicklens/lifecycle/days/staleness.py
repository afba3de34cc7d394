"""Which days have no result, or one that the warehouse would no longer give."""

from collections.abc import Iterable
from datetime import date, timedelta

from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.storage import read_state
from clicklens.warehouse import Warehouse


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def spans(days: Iterable[date]) -> str:
    """Days as text, with runs joined: "2026-03-01 to 2026-03-04, 2026-03-09"."""
    runs: list[list[date]] = []
    for day in sorted(days):
        if runs and (day - runs[-1][-1]).days == 1:
            runs[-1][1:] = [day]
        else:
            runs.append([day])
    return ", ".join(" to ".join(map(str, run)) for run in runs)


def is_stale(warehouse: Warehouse, night: Night) -> bool:
    """Whether the night's snapshot would now differ."""
    try:
        snapshot = night.artifact(warehouse.context, "snapshot")
        if snapshot is None:
            return night.outcome == "empty" and night.day in warehouse.days()
        then = snapshot.read_json("snapshot.json")
    except ClicklensError:
        return True
    window = night.day, then["window_days"]
    return bool(warehouse.snapshot(*window, exclusions(warehouse, *window)) != then["digests"])


def stale_days(warehouse: Warehouse) -> list[date]:
    nights = read_state(warehouse.context.workspace).nights_in_order()
    return [night.day for night in nights if is_stale(warehouse, night)]


def missed_days(warehouse: Warehouse, before: date) -> list[date]:
    """The days since the first real run that have no result, within `schedule.catch_up_days`."""
    context, loaded = warehouse.context, set(warehouse.days())
    nights = read_state(context.workspace).nights
    earliest = before - timedelta(context.settings.schedule.catch_up_days)
    run = (day for day, night in nights.items() if night.outcome != "empty")
    first = max(min(run, default=before), earliest)

    def is_missed(day: date) -> bool:
        night = nights.get(day)
        return night is None or night.has_failed or (night.outcome == "empty" and day in loaded)

    return list(filter(is_missed, days_between(first, before - timedelta(1))))
