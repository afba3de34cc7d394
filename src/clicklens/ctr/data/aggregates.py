"""The filter and the per-job aggregates, computed in SQL.

The connection must offer the warehouse window's relations, `exposures`, `context_exposures` and
`window_versions`.
"""

from collections.abc import Sequence
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy import sparse

from clicklens.ctr.arrays import in_threads
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.data.jobs import Jobs, Texts, attributes_of
from clicklens.ctr.data.placements import Placements
from clicklens.ctr.data.record import DEEPEST_POSITION, Counts, Record
from clicklens.ctr.data.window import Window
from clicklens.settings.ctr import FilterSettings
from clicklens.sql import batches, query

MAX_QUERIES = 20_000
"""Views under rarer queries count for their job, but not for the statistics of query terms."""

MAX_PLACEMENTS = 250_000
"""A model's position curve learns from a sample of the jobs that has about this many rows."""

_POSITIONS = DEEPEST_POSITION + 1
_BATCH = 12_000_000  # rows. Each batch copies the totals so far, so there should be few.


def apply_filter(connection: DuckDBPyConnection, rules: FilterSettings) -> pa.Table:
    """Every job of the window, numbered in id order, with its totals and `is_kept`.

    Arrow sorts them: with millions of jobs, DuckDB's joins already take most of its memory.
    """
    limits = {"min_views": rules.min_views, "min_clicks": rules.min_clicks}
    rows = batches(connection, "ctr/filtered_jobs", _BATCH, **limits)
    jobs = rows.read_all().sort_by("job_id")
    return jobs.add_column(0, "job", [np.arange(len(jobs), dtype=np.int32)])


def count_funnel(
    connection: DuckDBPyConnection, filtered: pa.Table, rules: FilterSettings
) -> Funnel:
    connection.register("filtered_jobs", filtered)
    funnel = connection.sql(query("ctr/funnel"), params={"min_views": rules.min_views})
    return Funnel(**funnel.to_arrow_table().to_pylist()[0])


def gather_record(connection: DuckDBPyConnection, filtered: pa.Table) -> Record:
    """The record of the jobs in `filtered`, which numbers them from 0 in its column `job`."""
    [(first, last)] = connection.execute("select min(day), max(day) from exposures").fetchall()
    first, last = first or date.min, last or date.min
    popular = connection.execute(query("ctr/popular_queries"), {"max_queries": MAX_QUERIES})
    queries = [text for (text,) in popular.fetchall()]
    widths = {"day": (last - first).days + 1, "position": _POSITIONS, "query": len(queries)}
    by_day, by_position, by_query = _counts(connection, filtered, widths, first, queries)
    placements = gather_placements(connection, filtered, MAX_PLACEMENTS)
    return Record(by_day, by_position, by_query, first.toordinal(), queries, placements)


def gather_placements(connection: DuckDBPyConnection, filtered: pa.Table, most: int) -> Placements:
    connection.register("filtered_jobs", filtered)
    limits = {"deepest_position": DEEPEST_POSITION, "most_rows": most}
    rows = connection.sql(query("ctr/placements"), params=limits).to_arrow_table()
    return Placements(rows.combine_chunks(), np.arange(len(filtered)))


def counts_by_position(connection: DuckDBPyConnection, jobs: pa.Table) -> Counts:
    [counts] = _counts(connection, jobs, {"position": _POSITIONS})
    return counts


def assemble(filtered: pa.Table, texts: Texts, record: Record) -> Window:
    return Window(
        Jobs(attributes_of(filtered).combine_chunks(), texts),
        record,
        is_kept=filtered["is_kept"].to_numpy(),
        is_active=filtered["is_active"].to_numpy(),
    )


def _counts(
    connection: DuckDBPyConnection,
    jobs: pa.Table,
    widths: dict[str, int],
    first_day: date = date.min,
    queries: Sequence[str] = (),
) -> list[Counts]:
    """The jobs' counts by each of the columns that `widths` names, from one pass over the rows.

    SciPy sums them several times faster than a `group by` does, with nearly a group to a row.
    """
    numbers = np.arange(len(queries), dtype=np.int32)
    connection.register("numbered_jobs", jobs.select(["job", "job_id"]))
    connection.register(
        "numbered_queries", pa.table({"number": numbers, "query": pa.array(queries, pa.string())})
    )
    totals = {
        (by, what): sparse.csr_array((len(jobs), width))
        for by, width in widths.items()
        for what in ("views", "clicks")
    }

    def add(rows: pa.RecordBatch, key: tuple[str, str]) -> None:
        job, slot, count = (rows[name].to_numpy() for name in ("job", *key))
        if not (is_counted := (slot >= 0) & (count > 0)).all():
            job, slot, count = job[is_counted], slot[is_counted], count[is_counted]
        totals[key] += sparse.csr_array((count, (job, slot)), shape=totals[key].shape)

    for rows in batches(
        connection, "ctr/numbered_exposures", _BATCH, day_zero=first_day, deepest=DEEPEST_POSITION
    ):
        in_threads(partial(add, rows), list(totals))
    return [Counts(totals[by, "views"], totals[by, "clicks"]) for by in widths]
