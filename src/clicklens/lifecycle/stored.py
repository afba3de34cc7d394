"""Stored models and windows: loading them, and scoring a window's active jobs."""

import threading
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import ctr_of, logit_parts
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.ctr.features.embeddings import Embedding
from clicklens.ctr.packing import unpack
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.results import ApplicationSummary, SearchSummary
from clicklens.ctr.text import tokeniser
from clicklens.errors import ClicklensError
from clicklens.lifecycle.versions import recipe_of
from clicklens.store.artifacts import Artifact, digest

HELD_OUT_SEARCHES, SHIFTS = "held-out.parquet", "shifts.npy"

_loading, _predicting = threading.Lock(), threading.Lock()
_predicted: dict[str, Floats] = {}


def load_ad_model(artifact: Artifact) -> AdModel:
    """Read the model of a `model` or `round` artifact, after checking each of its files."""
    artifact.verify()
    model: AdModel = unpack(artifact.file, "model")
    if model.tokeniser_version > tokeniser.VERSION:
        raise ClicklensError(f"{artifact} needs a newer tokeniser. Please upgrade clicklens.")
    return model


def load_search_model(artifact: Artifact) -> SearchModel | None:
    """The search model of a `model` artifact, if it has one, after checking each of its files."""
    if not has_search_model(artifact):
        return None
    artifact.verify()
    model: SearchModel = unpack(artifact.file, "search")
    return model


def has_search_model(artifact: Artifact) -> bool:
    return SearchSummary.FILE in artifact.manifest["files"]


def application_summary(model: Artifact) -> ApplicationSummary | None:
    """None if the model has learned from no applications."""
    return SearchSummary.read(model).applications if has_search_model(model) else None


def usable_model(context: Context, version: str | None) -> Artifact | None:
    """The model. If it cannot be loaded, warn and return None, so that the run can go on."""
    try:
        model = context.artifacts.get("model", version) if version else None
        for group in load_ad_model(model).features.groups if model else ():
            if isinstance(group, Embedding):
                group.require_encoder()
    except ClicklensError as error:
        warn(f"{error} Nothing is compared with that model.")
        return None
    return model


def stored_cv(context: Context, model: Artifact) -> Artifact | None:
    """The model's validation, unless it has been pruned or damaged."""
    with suppress(ClicklensError):
        if (cv := context.artifacts.input_of(model, "cv")).is_whole():
            return cv
    return None


def load_window(context: Context, features: Artifact) -> Window:
    """The features in memory. The tasks of a process share one copy of the last that was read."""
    with _loading:
        return _unpacked(features, context.workspace.cache)


def predict_window(context: Context, model: Artifact, features: Artifact) -> Floats:
    """The parts of each job's logit, by the ad model of a `model` or an `ad-fit` artifact.

    The search model, the scores and the ranker share one computation.
    """
    weights = {name: one for name, one in model.manifest["files"].items() if "model." in name}
    key = digest([weights, features.version])
    with _predicting:
        if key not in _predicted:
            _predicted.clear()
            _predicted[key] = logit_parts(load_ad_model(model), load_window(context, features).jobs)
        return _predicted[key]


def score_jobs(context: Context, model: Artifact, features: Artifact, day: date) -> Artifact:
    """scores.parquet: a row for each active job of the window that ends on `day`, in id order."""

    def write(folder: Path) -> None:
        window, loaded = load_window(context, features), load_ad_model(model)
        ctr, record = ctr_of(loaded, predict_window(context, model, features)), window.record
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

    recipe = recipe_of("scores", {"model": model, "features": features})
    return context.artifacts.produce(recipe, write)


@lru_cache(maxsize=1)
def _unpacked(features: Artifact, cache: Path) -> Window:
    window: Window = unpack(features.file, "window")
    return replace(window, jobs=replace(window.jobs, cache=cache))
