"""A stored window: loading it, tracing it to its snapshot, and scoring its active jobs."""

import threading
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.packing import unpack
from clicklens.ctr.text import tokeniser
from clicklens.errors import ClicklensError
from clicklens.store.artifacts import Artifact, Recipe

_loading = threading.Lock()


def load_ad_model(artifact: Artifact) -> CtrModel:
    """Read the model of a `model` or `round` artifact, after checking each of its files."""
    artifact.verify()
    model: CtrModel = unpack(artifact.file, "model")
    if model.tokeniser_version != tokeniser.VERSION:
        raise ClicklensError(f"{artifact} needs a newer tokeniser. Please upgrade clicklens.")
    return model


def load_window(context: Context, features: Artifact) -> Window:
    """The features in memory. The tasks of a process share one copy of the last that was read."""
    with _loading:
        window = _unpacked(features)
    return replace(window, jobs=replace(window.jobs, cache=context.workspace.cache))


def snapshot_of(context: Context, features: Artifact) -> Artifact:
    return context.artifacts.input_of(context.artifacts.input_of(features, "filtered"), "snapshot")


def bounds_of(snapshot: Artifact) -> tuple[date, int, list[date]]:
    """The snapshot's last day, its length in days, and the days left out."""
    bounds = snapshot.manifest["settings"]
    excluded = [date.fromisoformat(day) for day in bounds["excluded"]]
    return date.fromisoformat(bounds["day"]), bounds["window_days"], excluded


def score_window(context: Context, model: Artifact, features: Artifact) -> Artifact:
    """scores.parquet: a row for each active job of the window, in id order."""

    def write(folder: Path) -> None:
        window, loaded = load_window(context, features), load_ad_model(model)
        ctr, record = loaded.predict(window.jobs), window.record
        day, _, _ = bounds_of(snapshot_of(context, features))
        scores = {
            "job_id": window.jobs.ids,
            "ctr": ctr,
            "adjusted_ctr": loaded.update(ctr, record.by_position).mean,
            "views": record.views.astype(np.int64),
            "clicks": record.clicks.astype(np.int64),
            "model": pa.repeat(model.version, len(window)),
            "day": pa.repeat(day, len(window)),
        }
        pq.write_table(pa.table(scores).filter(window.is_active), folder / "scores.parquet")

    recipe = Recipe("scores", 1, {"model": model, "features": features})
    return context.artifacts.produce(recipe, write)


@lru_cache(maxsize=1)
def _unpacked(features: Artifact) -> Window:
    window: Window = unpack(features.file, "window")
    return window
