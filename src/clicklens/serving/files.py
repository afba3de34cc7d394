"""Scores for a file of jobs. Only here may a job's record be newer than the last run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.data.aggregates import counts_by_position
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.state.storage import read_state
from clicklens.reading import read_jobs
from clicklens.serving.loading import find_model, find_ranker, open_ranker, open_scorer
from clicklens.serving.scoring import Warn
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class ScoredFile:
    model: str
    scores: pa.Table
    rejected: int


def score_file(
    context: Context, path: Path, version: str | None, warn: Warn, *, with_reasons: bool
) -> ScoredFile:
    """Each job's record comes from the warehouse, or from the ranker where there is none."""
    record_of: Callable[[Jobs], Counts]
    if context.workspace.catalog.exists():
        model = find_model(context, version)
        version, scorer = model.version, open_scorer(context, model)
        record_of = partial(_latest_record, context, model)
    else:
        ranker = open_ranker(context, find_ranker(context, version))
        version, scorer, record_of = ranker.version, ranker.scorer, ranker.record_of
    read = read_jobs(path, context.settings)
    for note in read.report.notes:
        warn(f"{path}: {note}")
    jobs = Jobs.of(read.rows, context.workspace.cache)
    scorer.check(jobs, warn)
    scores = scorer.scores(jobs, record_of(jobs), with_reasons=with_reasons)
    if jobs.ids.null_count:  # a draft can be told only by its title
        scores = scores.append_column("title", jobs.titles)
    return ScoredFile(version, scores, read.report.rejected)


def _latest_record(context: Context, model: Artifact, jobs: Jobs) -> Counts:
    """Views and clicks by position, in the window that ends on the warehouse's newest day."""
    settings = context.settings.model_copy(update={"window_days": _window_days(context, model)})
    warehouse = Warehouse.open(replace(context, settings=settings))
    bounds = WindowBounds.of(warehouse, warehouse.newest_day() or date.today())
    numbered = pa.table({"job": np.arange(len(jobs), dtype=np.int32), "job_id": jobs.ids})
    with warehouse.window(bounds.day, bounds.window_days, bounds.excluded) as connection:
        return counts_by_position(connection, numbered)


def _window_days(context: Context, model: Artifact) -> int:
    """The user's choice; else the length that makes these scores agree with the run's own."""
    if context.is_chosen("window_days"):
        return context.settings.window_days
    published = read_state(context.workspace).published
    if published and published.model == model.version:
        return published.window_days
    return ModelSummary.read(model).window_days
