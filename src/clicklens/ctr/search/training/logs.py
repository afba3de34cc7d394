"""The rows of a window that the search model learns from.

The connection must offer the warehouse window's `context_exposures` and `application_exposures`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from clicklens.ctr.arrays import Floats
from clicklens.ctr.search.views import LoggedViews, Views
from clicklens.settings.ctr import SearchSettings
from clicklens.sql import batches, query

_BATCH = 500_000  # rows


@dataclass(frozen=True)
class SearchLogs:
    rows: pa.Table
    by_delay: Floats
    """Entry d counts the rows' applications that came d days after their click."""


def gather_searches(
    connection: DuckDBPyConnection, job_ids: pa.ChunkedArray, settings: SearchSettings
) -> SearchLogs:
    """About `max_rows` rows at most, with `job` as a row of `job_ids`.

    A window with more rows gives up most of its unclicked views, and then its oldest days.
    """
    by_day = connection.sql(query("ctr/search_days")).to_arrow_table()
    days = {name: by_day[name].to_numpy() for name in by_day.column_names}
    kept, step = len(days["day"]), 1
    if days["all_rows"].sum() > settings.max_rows:
        fits = days["clicked_rows"].cumsum() <= settings.max_rows // 2
        kept = min(max(int(fits.sum()), 2), kept)  # one day to learn from, and one to be judged on
        room = max(settings.max_rows - days["clicked_rows"][:kept].sum(), settings.max_rows // 2)
        step = max(int(np.ceil(days["unclicked_views"][:kept].sum() / room)), 1)
    numbered = pa.table({"job": np.arange(len(job_ids), dtype=np.int32), "job_id": job_ids})
    connection.register("numbered_jobs", numbered)
    oldest = by_day["day"][kept - 1].as_py()
    delays = connection.sql(query("ctr/application_delays")).to_arrow_table()
    first = pc.min(delays["applied_on"]).as_py() or date.max
    delays = delays.filter(pc.field("day") >= max(oldest, first))
    by_delay = np.bincount(delays["delay"].to_numpy(), delays["applications"].to_numpy())
    rows = batches(connection, "ctr/search_rows", _BATCH, oldest_day=oldest, first_applied=first)
    return SearchLogs(pa.Table.from_batches(_sampled(rows, step)), by_delay.astype(float))


def _sampled(stream: Iterable[pa.RecordBatch], step: int) -> Iterator[pa.RecordBatch]:
    """Rows with a click are all kept. Every `step`-th other view is kept, with weight `step`.

    The rows come by job and query, so each such pair keeps nearly its number of views.
    """
    before = 0
    for rows in stream:
        views, clicks = rows["views"].to_numpy(), rows["clicks"].to_numpy()
        passed = before + np.cumsum(views * (clicks == 0))
        shown = np.where(clicks > 0, views, (passed // step - (passed - views) // step) * step)
        before, is_sample = passed[-1], np.full(len(rows), step > 1)
        names = "job", "day", "position", "query", "context", "applications"
        columns = {name: rows[name] for name in names}
        counts = {"shown": 1.0 * shown, "clicks": 1.0 * clicks, "is_sample": is_sample}
        yield pa.record_batch(columns | counts).filter(shown > 0)


def logged_views(rows: pa.Table, context_columns: list[str]) -> LoggedViews:
    """From the rows that `gather_searches` gave."""
    views = Views.of_table(rows, rows["job"].to_numpy(), context_columns)
    shown, clicks, applied = (rows[name].to_numpy() for name in ("shown", "clicks", "applications"))
    return LoggedViews(views, shown, clicks, rows["is_sample"][0].as_py(), applied)
