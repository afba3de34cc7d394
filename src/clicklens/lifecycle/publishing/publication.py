"""What is served: the live model, on the window of a real run.

A run moves the window on, and a promotion or a rollback changes the model. A board that was
refreshed stays so. The functions here make the artifacts that a publication needs. It takes effect
only when it is committed.
"""

from contextlib import suppress
from datetime import UTC, date, datetime

import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.windows import PreparedWindow, WindowBounds, is_overtaken
from clicklens.lifecycle.publishing.rankers import ModelAndWindow, holds_users
from clicklens.lifecycle.publishing.refreshed import kept_fresh
from clicklens.lifecycle.state.alerts import ScoresHeldBack
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import Publication, State
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import score_jobs
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


def prepare_publication(
    context: Context, night: Night, window: PreparedWindow
) -> tuple[Night, Publication | None]:
    """The night with what became of its scores, and what is to be served after it."""
    state = read_state(context.workspace).with_decision(night.decision)
    published = state.published
    if night.is_trial or state.live is None:
        return night, published
    jobs = Funnel.read(window.filtered).jobs_active
    if night.has_failed:
        return night, on_published_window(context, state)
    if published and is_overtaken(Warehouse.open(context), night.day, published.day):
        before = state.nights.get(night.day)
        return night.having(live=before and before.live), on_published_window(context, state)
    if published and jobs < (1 - context.settings.publishing.max_loss) * published.jobs:
        alert = ScoresHeldBack(day=night.day, jobs=jobs, published_jobs=published.jobs)
        return night.having(alerts=[*night.alerts, alert]), on_published_window(context, state)

    model = context.artifacts.get("model", state.live)
    new = make_publication(context, ModelAndWindow(model, window.features, window.bounds))
    later = {"at", "refresh"}
    if published and new.model_dump(exclude=later) == published.model_dump(exclude=later):
        new = published
    scores = score_jobs(context, model, window.features, night.day)
    return night.having(scores, live=state.live), kept_fresh(context, new, published)


def on_published_window(context: Context, state: State) -> Publication:
    """The live model on the published window, or on its own window if none is published."""
    store, published = context.artifacts, state.published
    if published and published.model == state.live:
        served = store.at("ranker", str(published.served.ranker))
        if context.settings.personalisation.enabled or not holds_users(served):
            return published
    model = store.get("model", str(state.live))
    if published is None:
        return make_publication(context, ModelAndWindow.of_own_window(store, model))
    return kept_fresh(context, publish_again(context, published, model), published)


def publish_again(context: Context, published: Publication, model: Artifact) -> Publication:
    """The same window and settings, with this model and the users that the warehouse now has.

    It is not refreshed.
    """
    store, settings = context.artifacts, None
    with suppress(ClicklensError):  # no ranker is stored, or it is damaged
        settings = store.get("ranker", str(published.ranker)).manifest["settings"]
        settings = {**settings, "personalisation": context.settings.personalisation.model_dump()}
    features = store.get("features", published.features)
    bounds = WindowBounds(published.day, published.window_days)
    return make_publication(context, ModelAndWindow(model, features, bounds, settings))


def make_publication(context: Context, inputs: ModelAndWindow) -> Publication:
    """Score the window's jobs and store the ranker."""
    bounds = inputs.bounds
    scores = score_jobs(context, inputs.model, inputs.features, bounds.day)
    return Publication(
        model=inputs.model.version,
        features=inputs.features.version,
        day=bounds.day,
        window_days=bounds.window_days,
        jobs=pq.read_metadata(scores.file("scores.parquet")).num_rows,
        ranker=inputs.store_ranker(context).version,
        at=datetime.now(UTC),
    )


def held_back_night(warehouse: Warehouse, state: State) -> Night | None:
    """The newest night whose scores were held back, unless they or later ones are out by now."""
    held = [night for night in state.nights_in_order() if night.is_held_back]
    if not held or not state.published or state.published.features == held[-1].features:
        return None
    return None if is_overtaken(warehouse, held[-1].day, state.published.day) else held[-1]


def bounds_of(context: Context, features: Artifact) -> WindowBounds:
    store = context.artifacts
    bounds = store.input_of(store.input_of(features, "filtered"), "snapshot").manifest["settings"]
    return WindowBounds(date.fromisoformat(bounds["day"]), bounds["window_days"])
