"""Scores for jobs from outside the warehouse: a file, or a frame in Python."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from clicklens.context import Context
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.aggregates import counts_by_position
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.model.explanation import explain
from clicklens.ctr.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import excluded_days
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import load_ad_model
from clicklens.reading import jobs_from_frame
from clicklens.settings.loading import load_settings
from clicklens.store.artifacts import Artifact
from clicklens.store.workspace import Workspace
from clicklens.warehouse import Warehouse

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Model:
    """A trained model. `version` and `predict` are public."""

    version: str
    _model: CtrModel
    _context: Context

    def __repr__(self) -> str:
        return f"Model(version={self.version!r})"

    def predict(self, jobs: "pd.DataFrame") -> Floats:
        """One CTR per row. The frame needs a title column; headers are matched as in a file."""
        settings = self._context.settings
        table = jobs_from_frame(
            jobs, settings.columns_for("jobs"), settings.timezone, settings.date_format
        )
        return self._model.predict(Jobs.of(table))


def load_model(
    workspace: str | os.PathLike[str] | None = None, version: str | None = None
) -> Model:
    """The workspace's live model, or the one of that version."""
    located = Workspace.locate(workspace)
    context = Context(located, load_settings(located.settings_file))
    artifact = find_model(context, version)
    return Model(artifact.version, load_ad_model(artifact), context)


def find_model(context: Context, version: str | None) -> Artifact:
    version = version or Registry(context.workspace).live()
    if version is None:
        raise ClicklensError(
            f"There is no live model in {context.workspace.root}. Train one with `clicklens run`."
        )
    return context.artifacts.get("model", version)


def score_table(
    context: Context,
    artifact: Artifact,
    table: pa.Table,
    warn: Callable[[str], None],
    *,
    with_reasons: bool,
) -> pa.Table:
    """Each job's CTR from the model alone, and adjusted by its record in the latest window."""
    model, jobs = load_ad_model(artifact), Jobs.of(table, context.workspace.cache)
    if lacking := model.features.lacking(jobs):
        warn(
            f"The model was trained with {' and '.join(lacking)}, which none of these jobs has. "
            "If the file holds it under another header, name that in columns.FIELD."
        )
    ctr, record = model.predict(jobs), _latest_record(context, artifact, jobs)
    posterior = model.update(ctr, record)
    low, high = posterior.interval()
    scores = {
        "job_id": jobs.ids,
        "ctr": ctr,
        "adjusted_ctr": posterior.mean,
        "views": record.views.sum(axis=1).astype(np.int64),
        "clicks": record.clicks.sum(axis=1).astype(np.int64),
        "adjusted_low": low,
        "adjusted_high": high,
    }
    if with_reasons:
        reasons = explain(model, jobs)
        scores |= dict(zip(reasons.column_names, reasons.columns, strict=True))
    return pa.table(scores)


def _latest_record(context: Context, model: Artifact, jobs: Jobs) -> Counts:
    """Views and clicks by position, in the window that ends on the warehouse's newest day."""
    days = context.settings.window_days
    if days == load_settings().window_days:  # left alone: agree with the run's own scores
        days = ModelSummary.read(model).window_days
    warehouse = Warehouse.open(context)
    day = max(warehouse.days(), default=date.today())
    numbered = pa.table({"job": np.arange(len(jobs), dtype=np.int32), "job_id": jobs.ids})
    with warehouse.window(day, days, excluded_days(context)) as connection:
        return counts_by_position(connection, numbered)
