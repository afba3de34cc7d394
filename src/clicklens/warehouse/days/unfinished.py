"""A day whose logs are still coming in, as on a board that is refreshed. It is not the newest day.

The rows and the clock decide, so it does not matter which command has loaded them.
"""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from statistics import median
from zoneinfo import ZoneInfo

from clicklens.store.workspace import Workspace
from clicklens.warehouse.days.strays import USUAL_DAYS, delivered_days
from clicklens.warehouse.storage.catalog import Catalog

_DAY, _SLACK = timedelta(1), timedelta(minutes=30)
_QUIET_VIEWS = 200
"""A day may end by chance as much earlier as this many views take, at the day's mean pace."""


def find_unfinished_day(
    workspace: Workspace, catalog: Catalog, last_real: date, timezone: str
) -> date | None:
    """`last_real` or the day after it, if its views stop well before those of earlier days do.

    Today needs no such proof: it is unfinished unless its views reach the usual end.
    """
    days, zone = [day for day, built in catalog.days.items() if built.exposures], ZoneInfo(timezone)
    day = last_real + _DAY if last_real + _DAY in days else last_real
    before = [one for one in days if one < day][-USUAL_DAYS:]
    if not before or day not in delivered_days(catalog):
        return None
    is_today, end = day == datetime.now(zone).date(), _last_view(workspace, catalog, day, zone)
    if end is not None and end >= _DAY - _SLACK:
        return None
    ends = [found for one in before if (found := _last_view(workspace, catalog, one, zone))]
    if end is None or not ends:
        return day if is_today else None
    usual_views = max(median(catalog.days[one].totals.views for one in before), 1)
    usual_end = max(ends) if is_today else min(ends) - _DAY * (_QUIET_VIEWS / usual_views)
    return day if end < usual_end - _SLACK else None


def _last_view(
    workspace: Workspace, catalog: Catalog, day: date, zone: ZoneInfo
) -> timedelta | None:
    """Its time of day, from the parts' footers. None if the day has only counts, or has expired."""
    import pyarrow.parquet as pq

    ends = []
    for part in {rows.counted_part for _, rows in catalog.active("views", [day])}:
        with suppress(OSError, ValueError):  # whatever reads a damaged part will name it
            footer = pq.read_metadata(workspace.warehouse / part.file if part else "")
            column = footer.schema.names.index("timestamp")
            groups = (footer.row_group(at).column(column) for at in range(footer.num_row_groups))
            ends += [one.statistics.max_raw for one in groups if one.is_stats_set]
    if not any(ends):
        return None
    last = datetime.fromtimestamp(max(filter(None, ends)) / 1e6, zone)  # from microseconds
    return last.replace(tzinfo=None) - datetime.combine(day, time())
