"""Days that hold only a few stray rows: a wrong clock, a mistyped date, a spill past midnight.

Their rows count like any others. But such a day is not taken for the newest day.
"""

from datetime import date, datetime, timedelta
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from clicklens.warehouse.storage.catalog import Catalog

USUAL_DAYS = 7
"""A day is compared with the median of this many real days before it."""
FEW_ROWS = 5
FEW_VIEWS_SHARE = 0.02
LONG_GAP = timedelta(7)
RUN_DAYS = 3
"""This many small days in a row are no strays: the board has shrunk."""


class DaySize(NamedTuple):
    rows: float
    views: float


def find_newest_day(catalog: Catalog, timezone: str, before: date = date.max) -> date | None:
    sizes = {
        day: DaySize(built.exposures.rows, built.totals.views)
        for day, built in catalog.days.items()
        if built.exposures and day < before
    }
    delivered = delivered_days(catalog)
    tomorrow = _today(timezone) + timedelta(1)
    real: list[date] = []
    for day in (day for day in sizes if day <= tomorrow):
        run = [day - timedelta(back) for back in range(RUN_DAYS)]
        is_run = all(each in sizes and each not in real[-RUN_DAYS:] for each in run)
        if is_run:
            real += reversed(run)
        elif not real or (day in delivered and not _is_small(day, real, sizes)):
            real.append(day)
    return max(real, default=None)


def delivered_days(catalog: Catalog) -> set[date]:
    """The days that a file of views or counts is the log of."""
    return {
        day
        for _, file in catalog.counting()
        if file.kind not in ("clicks", "applications")
        for day in file.delivered_days
    }


def _is_small(day: date, real: list[date], sizes: dict[date, DaySize]) -> bool:
    recent = [sizes[each] for each in real[-USUAL_DAYS:]]
    size, usual = sizes[day], DaySize(*map(median, zip(*recent, strict=True)))
    if day - real[-1] > LONG_GAP and size.rows <= usual.rows / 2:
        return size.rows <= FEW_ROWS or size.views <= usual.views / 4
    has_few_views = size.views < FEW_VIEWS_SHARE * usual.views and size.rows < usual.rows
    return has_few_views or size.rows <= min(FEW_ROWS, usual.rows / 4)


def _today(timezone: str) -> date:
    return datetime.now(ZoneInfo(timezone)).date()
