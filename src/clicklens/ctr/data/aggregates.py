"""The filter and the per-job aggregates, computed in SQL.

The connection must offer the warehouse window's relations, `exposures`, `context_exposures` and
`window_jobs`.
"""

from datetime import date

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy import sparse

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.data.jobs import Jobs, Texts, attributes_of
from clicklens.ctr.data.placements import Placements
from clicklens.ctr.data.record import DEEPEST_POSITION, Counts, Record
from clicklens.ctr.data.window import Window
from clicklens.settings.ctr import FilterSettings
from clicklens.sql import query

MAX_QUERIES = 20_000
"""Views under rarer queries count for their job, but not for the statistics of query terms."""

MAX_PLACEMENTS = 250_000
"""A model's position curve learns from a sample of the jobs that has about this many rows."""


def apply_filter(connection: DuckDBPyConnection, rules: FilterSettings) -> pa.Table:
    """Every job of the window in id order, with its totals and `is_kept`."""
    limits = {"min_views": rules.min_views, "min_clicks": rules.min_clicks}
    return connection.sql(query("ctr/filtered_jobs"), params=limits).to_arrow_table()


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
    queries = connection.sql(query("ctr/popular_queries"), params={"max_queries": MAX_QUERIES})
    popular = queries.to_arrow_table()
    connection.register("popular_queries", popular)
    return Record(
        by_day=_counts(connection, "by_day", filtered, (last - first).days + 1, first_day=first),
        by_position=counts_by_position(connection, filtered),
        by_query=_counts(connection, "by_query", filtered, len(popular)),
        first_day=first.toordinal(),
        queries=popular["query"].to_pylist(),
        placements=gather_placements(connection, filtered, MAX_PLACEMENTS),
    )


def gather_placements(connection: DuckDBPyConnection, jobs: pa.Table, most: int) -> Placements:
    connection.register("numbered_jobs", jobs.select(["job", "job_id"]))
    limits = {"deepest_position": DEEPEST_POSITION, "most_rows": most}
    rows = connection.sql(query("ctr/placements"), params=limits).to_arrow_table()
    return Placements(rows.combine_chunks(), np.arange(len(jobs)))


def counts_by_position(connection: DuckDBPyConnection, jobs: pa.Table) -> Counts:
    slots = DEEPEST_POSITION + 1
    return _counts(connection, "by_position", jobs, slots, deepest_position=DEEPEST_POSITION)


def assemble(filtered: pa.Table, texts: Texts, record: Record) -> Window:
    return Window(
        Jobs(attributes_of(filtered).combine_chunks(), texts),
        record,
        is_kept=filtered["is_kept"].to_numpy(),
        is_active=filtered["is_active"].to_numpy(),
    )


def window_of_tables(jobs: pa.Table, exposures: pa.Table, rules: FilterSettings) -> Window:
    """A window from tables in memory, for simulations and benchmarks."""
    import duckdb

    with duckdb.connect() as connection:
        connection.register("exposures", exposures)
        connection.execute(
            "create view context_exposures as select *, '' as context from exposures"
        )
        connection.register("given_jobs", jobs.append_column("text_id", [np.arange(len(jobs))]))
        connection.execute(f"create view window_jobs as {query('ctr/given_jobs')}")
        filtered = apply_filter(connection, rules)
        texts = Texts.of(jobs).take(filtered["text_id"].to_numpy())
        return assemble(filtered, texts, gather_record(connection, filtered))


def _counts(
    connection: DuckDBPyConnection, name: str, jobs: pa.Table, slots: int, **parameters: object
) -> Counts:
    connection.register("numbered_jobs", jobs.select(["job", "job_id"]))
    cells = connection.execute(query(f"ctr/{name}"), parameters).fetchnumpy()
    shape = len(jobs), slots
    # DuckDB returns rows in any order; SciPy sorts them, so that sums are repeatable.
    is_clicked = cells["clicks"] > 0
    job, slot = cells["job"], cells["slot"]
    return Counts(
        sparse.csr_array((cells["views"], (job, slot)), shape=shape),
        sparse.csr_array(
            (cells["clicks"][is_clicked], (job[is_clicked], slot[is_clicked])), shape=shape
        ),
    )
