"""The ranker artifact: a model and a window's jobs, with all that a search needs.

It refers to nothing outside its folder, and holds the settings that reading a request takes, so a
copy of the folder can stand in for the workspace.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clicklens.atomic import write_json
from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.packing import pack_for_mapping, unpack_mapped
from clicklens.lifecycle.steps import settings_of
from clicklens.lifecycle.stored import load_ad_model, load_search_model, load_window, predict_window
from clicklens.lifecycle.versions import recipe_of
from clicklens.ranking.ad_index import AdIndex
from clicklens.store.artifacts import Artifact, ArtifactStore
from clicklens.store.workspace import Workspace

_KIND = "ranker"


@dataclass(frozen=True)
class ModelAndWindow:
    """What a ranker is made from."""

    model: Artifact
    features: Artifact
    settings: Mapping[str, Any] | None = None
    """An earlier ranker's settings, if those are to be kept in place of the context's."""

    def build_index(self, context: Context) -> AdIndex:
        models = load_ad_model(self.model), load_search_model(self.model)
        day = ModelSummary.read(self.model).day
        window = load_window(context, self.features)
        return AdIndex.of(*models, day, window, predict_window(context, self.model, self.features))

    def store_ranker(self, context: Context, store: ArtifactStore | None = None) -> Artifact:
        """The artifact, in the workspace's store or in another."""
        settings = self.settings or settings_of(_KIND, context.settings)

        def write(folder: Path) -> None:
            pack_for_mapping(self.build_index(context), folder, _KIND)
            write_json(Workspace(folder).settings_file, settings)  # JSON is YAML

        inputs = {"model": self.model, "features": self.features}
        recipe = recipe_of(_KIND, inputs, settings)
        return (store or context.artifacts).produce(recipe, write)


def map_index(artifact: Artifact) -> AdIndex:
    index: AdIndex = unpack_mapped(artifact.file, _KIND)
    return index


def model_version(ranker: Artifact) -> str:
    return str(ranker.manifest["inputs"]["model"]).removeprefix("model/")
