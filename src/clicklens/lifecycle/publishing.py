"""The one way in which anything is published.

What is served is derived from two things: the live model, which the registry names, and the window
of a real run. A run moves the window on, a promotion or a rollback changes the model, and either
ends in one rename of scores/latest.parquet. The caller holds the lock.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.nights import HELD_BACK, Alert, Night, read_nights
from clicklens.lifecycle.published import (
    DAY_KEY,
    SCORES_KEY,
    SOURCES_KEY,
    is_live_model_published,
    read_publication,
    snapshot_of,
)
from clicklens.lifecycle.rankers import RankerInputs
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import score_jobs
from clicklens.lifecycle.windows import PreparedWindow, is_overtaken
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class ServedWindow:
    day: date
    window_days: int
    features: Artifact
    ranker_settings: Mapping[str, Any] | None = None
    """Those of the run that published it. A change of model keeps them, whoever makes it."""

    @classmethod
    def of(cls, context: Context, features: Artifact) -> "ServedWindow":
        bounds = snapshot_of(context.artifacts, features).manifest["settings"]
        return cls(date.fromisoformat(bounds["day"]), bounds["window_days"], features)


def publish_scores(context: Context, night: Night, window: PreparedWindow) -> Night:
    """Serve the night's window if it may be served, and return the night with what was done."""
    live, published = Registry(context.workspace).live(), read_publication(context.workspace)
    if night.is_trial or live is None:
        return night
    published_day = published.day if published else None
    if night.is_bad or is_overtaken(Warehouse.open(context), night.day, published_day):
        follow_live_model(context)
        return night
    jobs = Funnel.read(window.filtered).jobs_active
    if published and jobs < (1 - context.settings.publishing.max_loss) * published.jobs:
        follow_live_model(context)
        message = (
            f"The scores of {night.day} are held back: they cover {jobs:,} jobs, and the published "
            f"ones {published.jobs:,}. Check the jobs files and window_days. If the jobs are "
            "really gone, run `clicklens models publish`."
        )
        return night.having(alerts=[*night.alerts, Alert(kind=HELD_BACK, message=message)])
    served = ServedWindow(night.day, window.bounds.window_days, window.features)
    return night.having(publish(context, context.artifacts.get("model", live), served), live=live)


def follow_live_model(context: Context) -> str | None:
    """Score the published window anew if another model is live now. Returns that model."""
    registry = Registry(context.workspace)
    if is_live_model_published(context.workspace):
        return None
    model = context.artifacts.get("model", str(registry.live()))
    if registry.entries()[-1].action == "rolled back" and read_publication(context.workspace):
        registry.mark_rollback_unfinished(len(registry.entries()))
    publish(context, model, standing_window(context, model))
    return model.version


def publish(
    context: Context,
    model: Artifact,
    window: ServedWindow,
    commit: Callable[[], None] | None = None,
) -> Artifact:
    """Serve the model's scores for the window, and return them.

    `commit` makes the model live. It is called once all is ready, so a failure changes nothing.
    """
    scores = score_jobs(context, model, window.features, window.day)
    ranker = RankerInputs(model, window.features, window.ranker_settings).build(context)
    sources = {
        "model": model.version,
        "features": window.features.version,
        "window_days": window.window_days,
        "ranker": ranker.version,
    }
    names = {SCORES_KEY: scores.version, DAY_KEY: str(window.day), SOURCES_KEY: json.dumps(sources)}
    table = pq.read_table(scores.file("scores.parquet")).replace_schema_metadata(names)
    with replacing(context.workspace.latest_scores) as draft:
        pq.write_table(table, draft)
        if commit:
            commit()
    return scores


def standing_window(context: Context, model: Artifact) -> ServedWindow:
    """The published window. If that file is lost: the last that a run published, or the model's."""
    store = context.artifacts
    if published := read_publication(context.workspace):
        features, settings = store.get("features", published.features), None
        with suppress(ClicklensError):  # the first release had no ranker, or it is damaged
            settings = store.get("ranker", str(published.ranker)).manifest["settings"]
        return ServedWindow(published.day, published.window_days, features, settings)
    versions = [night.features for night in read_nights(context.workspace) if night.scores]
    if versions and versions[-1]:
        return ServedWindow.of(context, store.get("features", versions[-1]))
    return ServedWindow.of(context, store.input_of(model, "features"))
