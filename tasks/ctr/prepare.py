"""From the warehouse to features: snapshot a window, filter its jobs, gather what they hold."""

from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq

from clicklens.atomic import write_json
from clicklens.console import progress_bar
from clicklens.context import Context
from clicklens.ctr.data.aggregates import apply_filter, assemble, count_funnel, gather_record
from clicklens.ctr.packing import pack
from clicklens.ctr.text import tokeniser
from clicklens.lifecycle.days.windows import PreparedWindow, WindowBounds
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.versions import recipe_of
from clicklens.store.artifacts import Artifact, digest
from clicklens.tasks.ctr.tokens import tokenised_texts
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


def prepare_window(context: Context, bounds: WindowBounds) -> PreparedWindow:
    snapshot = take_snapshot(context, bounds)
    filtered = filter_jobs(context, bounds, snapshot)
    return PreparedWindow(bounds, snapshot, filtered, build_features(context, bounds, filtered))


@step
def take_snapshot(context: Context, bounds: WindowBounds) -> Artifact:
    """Name the window's rows by their digests, in snapshot.json. Nothing is copied."""
    digests = Warehouse.open(context).snapshot(bounds.day, bounds.window_days, bounds.excluded)
    return context.artifacts.produce(
        recipe_of("snapshot", {"rows": digest(digests)}, asdict(bounds)),
        lambda folder: write_json(folder / "snapshot.json", {**asdict(bounds), "digests": digests}),
    )


@step
def filter_jobs(context: Context, bounds: WindowBounds, snapshot: Artifact) -> Artifact:
    """Every job of the window with the filter's verdict (jobs.parquet), and funnel.json."""

    def write(folder: Path, context: Context) -> None:
        rules = context.settings.filter
        with bounds.open(Warehouse.open(context)) as connection:
            filtered = apply_filter(connection, rules)
            count_funnel(connection, filtered, rules).write(folder)
        pq.write_table(filtered, folder / "jobs.parquet")

    return produce(context, "filtered", {"snapshot": snapshot}, write)


@step
def build_features(context: Context, bounds: WindowBounds, filtered: Artifact) -> Artifact:
    """Each job's words, appearance and record: all that can be computed before a split."""

    def write(folder: Path, context: Context) -> None:
        warehouse, jobs = Warehouse.open(context), pq.read_table(filtered.file("jobs.parquet"))
        # A connection for each, so that DuckDB gives back its memory in between.
        with bounds.open(warehouse) as connection, progress_bar("Tokenising") as progress:
            texts = tokenised_texts(context.artifacts, connection, jobs["text_id"], progress)
        with bounds.open(warehouse) as connection:
            record = gather_record(connection, jobs)
        pack(assemble(jobs, texts, record), folder, "window")

    return produce(context, "features", {"filtered": filtered}, write, tokeniser=tokeniser.VERSION)
