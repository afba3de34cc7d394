"""Faults of the logs that no single row shows, and that would give a wrong model in silence."""

from datetime import date

import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.days.exclusions import is_impossible_rate
from clicklens.lifecycle.days.windows import PreparedWindow
from clicklens.lifecycle.state.alerts import (
    AnyAlert,
    ClickFlood,
    FileRefused,
    ImpossibleRate,
    UnjoinedIds,
)
from clicklens.sql import query
from clicklens.warehouse import Warehouse

FLOOD_SHARE = 0.005
"""Floods with this share of a day's clicks or views raise an alert."""


def find_data_faults(warehouse: Warehouse, window: PreparedWindow) -> list[AnyAlert]:
    funnel = Funnel.read(window.filtered)
    found: list[AnyAlert | None] = [
        _impossible_rate(warehouse, window, funnel),
        _unjoined_ids(warehouse, window, funnel),
        _flood(warehouse, window.bounds.day),
    ]
    return [*filter(None, found), *refusal_alerts(warehouse)]


def refusal_alerts(warehouse: Warehouse) -> list[FileRefused]:
    return [
        FileRefused(path=file.path, error=file.message, is_held=file.is_held)
        for file in warehouse.refused_files()
    ]


def _flood(warehouse: Warehouse, day: date) -> ClickFlood | None:
    """A large board has a few heavy users every day. They are in the report, but raise no alert."""
    totals = warehouse.totals(day)
    shares = totals.flood_clicks / max(totals.clicks, 1), totals.flood_views / max(totals.views, 1)
    limit = warehouse.context.settings.floods.max_clicks_per_day
    if max(shares) < FLOOD_SHARE and totals.flood_clicks <= limit * max(totals.flood_users, 1):
        return None
    return ClickFlood(
        day=day,
        clicks=totals.clicks,
        flood_clicks=totals.flood_clicks,
        flood_views=totals.flood_views,
        flood_users=totals.flood_users,
    )


def _impossible_rate(
    warehouse: Warehouse, window: PreparedWindow, funnel: Funnel
) -> ImpossibleRate | None:
    """A day with such a rate is kept out. That is fatal only if no sound day is left."""
    settings, day = warehouse.context.settings, window.bounds.day
    if is_impossible_rate(funnel.views, funnel.clicks, settings):
        return ImpossibleRate(views=funnel.views, clicks=funnel.clicks, is_fatal=True)
    totals = warehouse.totals(day)
    views, clicks = totals.counted_views, totals.counted_clicks
    if is_impossible_rate(views, clicks, settings):
        is_fatal = funnel.jobs_kept < settings.filter.min_jobs
        return ImpossibleRate(day=day, views=views, clicks=clicks, is_fatal=is_fatal)
    return None


def _unjoined_ids(
    warehouse: Warehouse, window: PreparedWindow, funnel: Funnel
) -> UnjoinedIds | None:
    """Some unknown jobs are ordinary. Most of them, or any that is another spelling, are not."""
    if not funnel.jobs_without_text:
        return None
    is_without_text = pc.field("text_id").is_null() & (pc.field("views") > 0)
    ids = pq.read_table(
        window.filtered.file("jobs.parquet"), columns=["job_id"], filters=is_without_text
    )
    with warehouse.relations() as connection:
        connection.register("viewed_without_text", ids)
        [(unknown, alike, unknown_id, known_id)] = connection.execute(
            query("lifecycle/unjoined_ids")
        ).fetchall()
    if known_id is None or not (alike or 2 * unknown > funnel.jobs_seen):
        return None
    return UnjoinedIds(
        viewed_jobs=funnel.jobs_seen,
        unknown_jobs=unknown,
        example_in_logs=unknown_id,
        example_in_jobs=known_id,
        differ_in_spelling=bool(alike),
        is_fatal=unknown == funnel.jobs_seen or 2 * alike > funnel.jobs_seen,
    )
