"""From the warehouse to features: snapshot a window, filter its jobs, gather what they hold."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from clicklens.atomic import write_json
from clicklens.console import progress_bar
from clicklens.context import Context
from clicklens.ctr.data.aggregates import apply_filter, assemble, count_funnel, gather_record
from clicklens.ctr.packing import pack
from clicklens.ctr.text import tokeniser
from clicklens.lifecycle.stored import bounds_of
from clicklens.store.artifacts import Artifact, Recipe, digest
from clicklens.tasks.ctr.tokens import tokenised_texts
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


@step
def take_snapshot(context: Context, day: date, excluded: Collection[date] = ()) -> Artifact:
    """Name the window's rows by their digests, in snapshot.json. Nothing is copied."""
    days = context.settings.window_days
    left_out = sorted(other for other in set(excluded) if 0 <= (day - other).days < days)
    bounds = {"day": day, "window_days": days, "excluded": left_out}
    digests = Warehouse.open(context).snapshot(day, days, left_out)
    return context.artifacts.produce(
        Recipe("snapshot", 1, {"rows": digest(digests)}, bounds),
        lambda folder: write_json(folder / "snapshot.json", {**bounds, "digests": digests}),
    )


@step
def filter_jobs(context: Context, snapshot: Artifact) -> Artifact:
    """Every job of the window with the filter's verdict (jobs.parquet), and funnel.json."""
    rules = context.settings.filter

    def write(folder: Path) -> None:
        with _open(context, snapshot) as connection:
            filtered = apply_filter(connection, rules)
            count_funnel(connection, filtered, rules).write(folder)
        pq.write_table(filtered, folder / "jobs.parquet")

    limits = {"min_clicks": rules.min_clicks, "min_views": rules.min_views}
    return context.artifacts.produce(Recipe("filtered", 1, {"snapshot": snapshot}, limits), write)


@step
def build_features(context: Context, filtered: Artifact) -> Artifact:
    """Each job's words, appearance and record: all that can be computed before a split."""

    def write(folder: Path) -> None:
        jobs = pq.read_table(filtered.file("jobs.parquet"))
        snapshot = context.artifacts.input_of(filtered, "snapshot")
        # A connection for each, so that DuckDB gives back its memory in between.
        with _open(context, snapshot) as connection, progress_bar("Tokenising") as progress:
            texts = tokenised_texts(context.artifacts, connection, jobs["text_id"], progress)
        with _open(context, snapshot) as connection:
            record = gather_record(connection, jobs)
        pack(assemble(jobs, texts, record), folder, "window")

    recipe = Recipe("features", 1, {"filtered": filtered}, {"tokeniser": tokeniser.VERSION})
    return context.artifacts.produce(recipe, write)


def _open(context: Context, snapshot: Artifact) -> AbstractContextManager[DuckDBPyConnection]:
    return Warehouse.open(context).window(*bounds_of(snapshot))
