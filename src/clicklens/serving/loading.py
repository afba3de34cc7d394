"""Finding and loading a model or a ranker. Nothing here writes, locks or opens the warehouse."""

import os

from clicklens.context import Context
from clicklens.ctr.model.summary import ModelSummary
from clicklens.errors import ClicklensError
from clicklens.lifecycle.published import read_publication
from clicklens.lifecycle.rankers import RankerInputs, map_ranker, model_version
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import load_ad_model
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.serving.ranking import Ranker
from clicklens.serving.scoring import Model, Scorer
from clicklens.settings.loading import load_settings
from clicklens.store.artifacts import Artifact
from clicklens.store.workspace import Workspace

Folder = str | os.PathLike[str]


def load_model(workspace: Folder | None = None, version: str | None = None) -> Model:
    """The workspace's live ad model, or the one of that version."""
    context = _context(workspace)
    if Artifact.in_folder(context.workspace.root):
        ranker = open_ranker(context, find_ranker(context, version))
        return Model(ranker.version, ranker.scorer)
    model = find_model(context, version)
    return Model(model.version, open_scorer(context, model))


def load_ranker(workspace: Folder | None = None, version: str | None = None) -> Ranker:
    """The workspace's live ranker, or the one that promoting that model would give.

    `workspace` may also be a copy of a ranker artifact's folder.
    """
    context = _context(workspace)
    return open_ranker(context, find_ranker(context, version))


def find_model(context: Context, version: str | None) -> Artifact:
    version = version or Registry(context.workspace).live()
    if version is None:
        raise ClicklensError(
            f"There is no live model in {context.workspace.root}. Train one with `clicklens run`."
        )
    return context.artifacts.get("model", version)


def find_ranker(context: Context, version: str | None = None) -> Artifact | RankerInputs:
    """The stored ranker, or what to make it from if none is stored."""
    workspace, store = context.workspace, context.artifacts
    if copy := Artifact.in_folder(workspace.root):
        if copy.kind != "ranker" or version not in (None, model_version(copy)):
            wanted = f"the ranker of model {version}" if version else "a ranker"
            raise ClicklensError(f"{workspace.root} is a copy of {copy}, which is not {wanted}.")
        return copy
    published = read_publication(workspace)
    if published and version in (None, published.model):
        stored = store.get("ranker", published.ranker) if published.ranker else None
        if stored and stored.manifest["code_version"] == CODE_VERSIONS["ranker"]:
            return stored
        version = published.model  # an earlier release published it, so it is made anew
    model = find_model(context, version)
    if version is None:
        raise ClicklensError(
            f"{workspace.latest_scores} is missing or damaged. Make it with `clicklens run`."
        )
    if published and published.day >= ModelSummary.read(model).day:
        return RankerInputs(model, store.get("features", published.features))
    return RankerInputs(model, store.input_of(model, "features"))


def open_scorer(context: Context, model: Artifact) -> Scorer:
    return Scorer(load_ad_model(model), context.settings, context.workspace.cache)


def open_ranker(context: Context, source: Artifact | RankerInputs) -> Ranker:
    if isinstance(source, RankerInputs):
        return Ranker(source.model.version, source.assemble(context), context)
    return Ranker(model_version(source), map_ranker(source), context)


def _context(workspace: Folder | None) -> Context:
    located = Workspace.locate(workspace)
    return Context(located, load_settings(located.settings_file))
