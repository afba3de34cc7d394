"""A click-through rate for every active job."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.model import CtrModel
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.prepare import bounds_of, load_window, snapshot_of
from clicklens.tasks.step import step


@step
def score_jobs(context: Context, model: Artifact, features: Artifact) -> Artifact:
    """scores.parquet: a row for each active job of the window, in id order."""

    def write(folder: Path) -> None:
        window, loaded = load_window(context, features), CtrModel.load(model)
        active = window.where(window.is_active)
        ctr, record = loaded.predict(active.jobs), active.record
        day, _, _ = bounds_of(snapshot_of(context, features))
        scores = {
            "job_id": active.jobs.ids,
            "ctr": ctr,
            "adjusted_ctr": loaded.update(ctr, record.by_position).mean,
            "views": record.views.astype(np.int64),
            "clicks": record.clicks.astype(np.int64),
            "model": pa.repeat(model.version, len(active)),
            "day": pa.repeat(day, len(active)),
        }
        pq.write_table(pa.table(scores), folder / "scores.parquet")

    recipe = Recipe("scores", 1, {"model": model, "features": features})
    return context.artifacts.produce(recipe, write)
