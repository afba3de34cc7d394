"""The ranker artifact: a model and a window's jobs, with all that a search needs.

It refers to nothing outside its folder, and holds the settings that reading a request takes, so a
copy of the folder can stand in for the workspace. Users' histories lie in files of their own, and
in no other artifact. They are always taken from the warehouse, so what is erased there is in no
ranker that is made afterwards. A refreshed ranker has further files: see refreshed.py.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from clicklens.atomic import write_json
from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.packing import pack_for_mapping, unpack_mapped
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.logs import gather_histories
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.applications import (
    applications_digest,
    gather_applicants,
    read_applications,
)
from clicklens.lifecycle.steps import settings_of
from clicklens.lifecycle.stored import (
    has_search_model,
    load_ad_model,
    load_search_model,
    load_window,
    predict_window,
)
from clicklens.lifecycle.versions import CODE_VERSIONS, recipe_of
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.applicants import Applicants
from clicklens.store.artifacts import Artifact, ArtifactStore
from clicklens.store.workspace import Workspace
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import user_views, users_digest

_KIND, _USERS, _APPLICANTS = "ranker", "users", "applicants"
OVERLAY, LATER_USERS, LATER_APPLICANTS = "overlay", "later-users", "later-applicants"
NIGHT = "night"
"""The input that only a refreshed ranker has: the ranker that it extends."""


@dataclass(frozen=True)
class ModelAndWindow:
    """What a ranker is made from."""

    model: Artifact
    features: Artifact
    bounds: WindowBounds
    settings: Mapping[str, Any] | None = None
    """An earlier ranker's settings, if those are to be kept in place of the context's."""

    @classmethod
    def of_own_window(cls, store: ArtifactStore, model: Artifact) -> "ModelAndWindow":
        summary = ModelSummary.read(model)
        bounds = WindowBounds(summary.day, summary.window_days)
        return cls(model, store.input_of(model, "features"), bounds)

    def build_index(self, context: Context) -> AdIndex:
        models = load_ad_model(self.model), load_search_model(self.model)
        day = max(ModelSummary.read(self.model).day, self.bounds.day)
        window = load_window(context, self.features)
        return AdIndex.of(*models, day, window, predict_window(context, self.model, self.features))

    def build_histories(self, context: Context) -> Histories | None:
        if not (days := self._days_of_users(context)):
            return None
        ids = load_window(context, self.features).jobs.ids
        with user_views(Warehouse.open(context), days, self.bounds.day) as connection:
            return gather_histories(connection, ids, salt=self.features.version)

    def build_applicants(self, context: Context) -> Applicants | None:
        warehouse, salt = Warehouse.open(context), self.features.version
        if not (rows := read_applications(warehouse, self.bounds.day, salt)):
            return None
        return gather_applicants(warehouse, rows, salt, load_window(context, self.features).jobs)

    def store_ranker(self, context: Context, store: ArtifactStore | None = None) -> Artifact:
        """The artifact, in the workspace's store or in another."""
        settings = self.settings or settings_of(_KIND, context.settings)

        def write(folder: Path) -> None:
            pack_for_mapping(self.build_index(context), folder, _KIND)
            if histories := self.build_histories(context):
                pack_for_mapping(histories, folder, _USERS)
            if applicants := self.build_applicants(context):
                pack_for_mapping(applicants, folder, _APPLICANTS)
            write_json(Workspace(folder).settings_file, settings)  # JSON is YAML

        inputs: dict[str, Artifact | str] = {"model": self.model, "features": self.features}
        if days := self._days_of_users(context):
            inputs[_USERS] = users_digest(Warehouse.open(context), days, self.bounds.day)
        if rows := read_applications(Warehouse.open(context), self.bounds.day, ""):
            inputs[_APPLICANTS] = applications_digest(rows)
        return (store or context.artifacts).produce(recipe_of(_KIND, inputs, settings), write)

    def _days_of_users(self, context: Context) -> list[date]:
        if not (has_search_model(self.model) and SearchSummary.read(self.model).users):
            return []
        warehouse = Warehouse.open(context)
        bounds = WindowBounds.of(warehouse, self.bounds.day, self.bounds.window_days)
        return sorted(days_of_users(warehouse, bounds))


def holds_users(ranker: Artifact) -> bool:
    names = _USERS, LATER_USERS, _APPLICANTS, LATER_APPLICANTS
    return any((ranker.path / f"{name}.bin").exists() for name in names)


def is_usable(ranker: Artifact) -> bool:
    return ranker.is_whole() and ranker.manifest["code_version"] == CODE_VERSIONS[_KIND]


def drop_refreshed_rankers(store: ArtifactStore, but: str | None) -> None:
    """A reader that is just loading one tries again, and one that has loaded it keeps its files."""
    for ranker in store.of_kind(_KIND):
        with suppress(ClicklensError):  # its manifest is damaged
            if ranker.version != but and NIGHT in ranker.manifest["inputs"]:
                store.delete(ranker)


def map_histories(artifact: Artifact) -> Histories | None:
    histories: Histories | None = _mapped(artifact, _USERS)
    later: Histories | None = _mapped(artifact, LATER_USERS)
    return replace(histories, later=later) if histories else later


def map_applicants(artifact: Artifact) -> Applicants | None:
    applicants: Applicants | None = _mapped(artifact, _APPLICANTS)
    later: Applicants | None = _mapped(artifact, LATER_APPLICANTS)
    return replace(applicants, later=later) if applicants else later


def map_index(artifact: Artifact) -> AdIndex:
    index: AdIndex = unpack_mapped(artifact.file, _KIND)
    return index.under(overlay) if (overlay := _mapped(artifact, OVERLAY)) else index


def _mapped(artifact: Artifact, name: str) -> Any:
    is_there = f"{name}.bin" in artifact.manifest["files"]
    return unpack_mapped(artifact.file, name) if is_there else None


def model_version(ranker: Artifact) -> str:
    return str(ranker.manifest["inputs"]["model"]).removeprefix("model/")
