"""Scores for a file of jobs. Only here may a job's record be newer than the last run."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import pyarrow as pa

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.state.storage import read_state
from clicklens.reading import read_jobs
from clicklens.serving.loading import find_model, open_scorer, ranker_in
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
    """A job's record is that of the newest window, or else of a copied or refreshed ranker."""
    record_of: Callable[[Jobs], Counts]
    if context.workspace.catalog.exists() and not _is_refreshed(context, version):
        model = find_model(context, version)
        version, scorer = model.version, open_scorer(context, model)
        warehouse = Warehouse.open(context)
        newest = warehouse.newest_day() or date.today()
        bounds = WindowBounds.of(warehouse, newest, _window_days(context, model))
        record_of = partial(bounds.record_of, warehouse)
    else:
        ranker = ranker_in(context, version)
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


def _is_refreshed(context: Context, version: str | None) -> bool:
    """Whether the model and the window that are asked for have a refreshed ranker."""
    published = read_state(context.workspace).published
    if not (published and published.refresh and version in (None, published.model)):
        return False
    return _window_days(context, find_model(context, version)) == published.window_days


def _window_days(context: Context, model: Artifact) -> int:
    """The user's choice; else the length that makes these scores agree with the run's own."""
    if context.is_chosen("window_days"):
        return context.settings.window_days
    published = read_state(context.workspace).published
    if published and published.model == model.version:
        return published.window_days
    return ModelSummary.read(model).window_days
