"""Finding and loading a model or a ranker. Nothing here takes the lock, or needs to write."""

import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.rankers import (
    ModelAndWindow,
    map_applicants,
    map_histories,
    map_index,
    model_version,
)
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_ad_model
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.serving.ranking import Ranker
from clicklens.serving.scoring import Model, Scorer
from clicklens.settings.loading import load_settings
from clicklens.store.artifacts import Artifact
from clicklens.store.workspace import Workspace

Folder = str | os.PathLike[str]
T = TypeVar("T")


def load_model(workspace: Folder | None = None, version: str | None = None) -> Model:
    """The workspace's live ad model, or the one of that version."""
    context = context_of(workspace)
    if Artifact.in_folder(context.workspace.root):
        ranker = ranker_in(context, version)
        return Model(ranker.version, ranker.scorer)
    model = find_model(context, version)
    return Model(model.version, open_scorer(context, model))


def load_ranker(workspace: Folder | None = None, version: str | None = None) -> Ranker:
    """The workspace's live ranker, or the one that promoting that model would give.

    `workspace` may also be a copy of a ranker artifact's folder.
    """
    return ranker_in(context_of(workspace), version)


def ranker_in(context: Context, version: str | None = None) -> Ranker:
    return with_ranker(context, version, partial(open_ranker, context))


def with_ranker(
    context: Context, version: str | None, use: Callable[[Artifact | ModelAndWindow], T]
) -> T:
    """A refreshed ranker is deleted as soon as it is replaced. If that happens, use the next."""
    while True:
        published = read_state(context.workspace).published
        try:
            return use(find_ranker(context, version))
        except (ClicklensError, OSError):
            if read_state(context.workspace).published == published:
                raise


def find_model(context: Context, version: str | None) -> Artifact:
    version = version or read_state(context.workspace).live
    if version is None:
        raise ClicklensError(
            f"There is no live model in {context.workspace.root}. Train one with `clicklens run`."
        )
    return context.artifacts.get("model", version)


def find_ranker(context: Context, version: str | None = None) -> Artifact | ModelAndWindow:
    """The stored ranker, or what to make it from if none of this code version is stored."""
    workspace, store = context.workspace, context.artifacts
    if copy := Artifact.in_folder(workspace.root):
        if copy.kind != "ranker" or version not in (None, model_version(copy)):
            wanted = f"the ranker of model {version}" if version else "a ranker"
            raise ClicklensError(f"{workspace.root} is a copy of {copy}, which is not {wanted}.")
        return copy
    published = read_state(workspace).published
    if published and published.ranker and version in (None, published.model):
        stored = store.get("ranker", str(published.served.ranker))
        if stored.manifest["code_version"] == CODE_VERSIONS["ranker"]:
            return stored
    model = find_model(context, version)
    is_live = published and published.model == model.version
    if published and (is_live or published.day >= ModelSummary.read(model).day):
        bounds = WindowBounds(published.day, published.window_days)
        return ModelAndWindow(model, store.get("features", published.features), bounds)
    return ModelAndWindow.of_own_window(store, model)


def open_scorer(context: Context, model: Artifact) -> Scorer:
    return Scorer(load_ad_model(model), context.settings, context.workspace.cache)


def open_ranker(context: Context, published: Artifact | ModelAndWindow) -> Ranker:
    if isinstance(published, ModelAndWindow):
        index, histories = published.build_index(context), published.build_histories(context)
        applicants = published.build_applicants(context)
        return Ranker(published.model.version, index, histories, context, applicants)
    index, histories = map_index(published), map_histories(published)
    return Ranker(model_version(published), index, histories, context, map_applicants(published))


def context_of(workspace: Folder | None) -> Context:
    located = Workspace.locate(workspace)
    return Context(located, load_settings(located.settings_file))
