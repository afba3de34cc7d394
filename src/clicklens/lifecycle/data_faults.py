"""Faults of the logs that no single row shows, and that would give a wrong model in silence."""

import shlex
from dataclasses import dataclass
from datetime import date

import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.exclusions import is_impossible_rate
from clicklens.lifecycle.nights import REFUSED_FILE, Alert
from clicklens.lifecycle.windows import PreparedWindow
from clicklens.sql import query
from clicklens.warehouse import Warehouse

FLOOD_SHARE = 0.005
"""Floods with this share of a day's clicks or views raise an alert."""


@dataclass(frozen=True)
class DataFault:
    alert: Alert
    is_fatal: bool = False
    """Nothing may be trained or published on this window."""


def find_data_faults(warehouse: Warehouse, window: PreparedWindow) -> list[DataFault]:
    funnel = Funnel.read(window.filtered)
    found = [_impossible_rate(warehouse, window, funnel), _unjoined_ids(warehouse, window, funnel)]
    found.append(_flood(warehouse, window.bounds.day))
    return [*filter(None, found), *map(DataFault, refusal_alerts(warehouse))]


def refusal_alerts(warehouse: Warehouse) -> list[Alert]:
    return [
        Alert(
            kind=REFUSED_FILE,
            message=f"A file is refused, so its rows are missing. {file.message} Mend the file, "
            f"remove it, or ignore it with `clicklens unload {shlex.quote(file.path)}`.",
        )
        for file in warehouse.refused_files()
    ]


def _flood(warehouse: Warehouse, day: date) -> DataFault | None:
    """A large board has a few overeager users every day. That is in the report, and no alert."""
    totals = warehouse.totals(day)
    shares = totals.flood_clicks / max(totals.clicks, 1), totals.flood_views / max(totals.views, 1)
    limit = warehouse.context.settings.floods.max_clicks_per_day
    if max(shares) < FLOOD_SHARE and totals.flood_clicks <= limit * max(totals.flood_users, 1):
        return None
    users = f"{totals.flood_users:,} users" if totals.flood_users > 1 else "one user"
    message = (
        f"A click flood on {day}: {totals.flood_clicks:,} of the {totals.clicks:,} clicks and "
        f"{totals.flood_views:,} views came from {users} past the limits in `floods`. They were "
        "left out of the model and the scores. To see who, query the relations clicks and views. "
        "To leave a user out for good, add the id to floods.blocked_users; if it stands for many "
        "visitors, to floods.shared_ids."
    )
    return DataFault(Alert(kind="click flood", message=message))


def _impossible_rate(
    warehouse: Warehouse, window: PreparedWindow, funnel: Funnel
) -> DataFault | None:
    """A day with such a rate is kept out. That is fatal only if no sound day is left."""
    settings, day = warehouse.context.settings, window.bounds.day
    today = warehouse.totals(day)
    if is_impossible_rate(funnel.views, funnel.clicks, settings):
        where, views, clicks, is_fatal = "In the window", funnel.views, funnel.clicks, True
    elif is_impossible_rate(today.counted_views, today.counted_clicks, settings):
        is_fatal = funnel.jobs_kept < settings.filter.min_jobs
        where, views, clicks = f"On {day}", today.counted_views, today.counted_clicks
    else:
        return None
    message = (
        f"{where}, {clicks / views:.0%} of the views were clicked ({clicks:,} of {views:,}), a "
        "click rate that no job board has. The usual cause is that the same events were loaded "
        "both as views and as clicks, or that the two were swapped: see `clicklens check FILE`. "
        "If the rate is real, raise gate.max_ctr."
    )
    return DataFault(Alert(kind="impossible rate", message=message), is_fatal)


def _unjoined_ids(warehouse: Warehouse, window: PreparedWindow, funnel: Funnel) -> DataFault | None:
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
    remedy = (
        "Export both with the same spelling."
        if alike
        else "Name the right columns in columns_by_kind, or load the jobs that are missing."
    )
    message = (
        f"The job ids do not join: {unknown:,} of the {funnel.jobs_seen:,} jobs with views are in "
        f"no jobs file. The logs have ids such as {unknown_id!r}, and the jobs files such as "
        f"{known_id!r}. {remedy}"
    )
    is_fatal = unknown == funnel.jobs_seen or 2 * alike > funnel.jobs_seen
    return DataFault(Alert(kind="job ids", message=message), is_fatal)
