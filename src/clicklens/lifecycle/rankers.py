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
from clicklens.ctr.model.summary import ModelSummary
from clicklens.ctr.packing import pack_for_mapping, unpack_mapped
from clicklens.lifecycle.stored import load_ad_model, load_search_model, load_window, predict_window
from clicklens.lifecycle.versions import recipe_of
from clicklens.ranking.ranker import AdRanker
from clicklens.store.artifacts import Artifact, ArtifactStore
from clicklens.store.workspace import Workspace

_KIND = "ranker"
_SETTINGS = {
    *("columns", "columns_by_kind", "timezone", "log_timezone", "date_format", "decimal_mark"),
    *("first_position", "ranking", "experiment"),
}


@dataclass(frozen=True)
class RankerInputs:
    model: Artifact
    features: Artifact
    settings: Mapping[str, Any] | None = None
    """Those of an earlier ranker, to be kept in place of the context's."""

    def assemble(self, context: Context) -> AdRanker:
        models = load_ad_model(self.model), load_search_model(self.model)
        day = ModelSummary.read(self.model).day
        window = load_window(context, self.features)
        return AdRanker.of(*models, day, window, predict_window(context, self.model, self.features))

    def build(self, context: Context, store: ArtifactStore | None = None) -> Artifact:
        """The artifact, in the workspace's store or in another."""
        settings = self.settings or context.settings.model_dump(mode="json", include=_SETTINGS)

        def write(folder: Path) -> None:
            pack_for_mapping(self.assemble(context), folder, _KIND)
            write_json(Workspace(folder).settings_file, settings)  # JSON is YAML

        inputs = {"model": self.model, "features": self.features}
        recipe = recipe_of(_KIND, inputs, settings)
        return (store or context.artifacts).produce(recipe, write)


def map_ranker(artifact: Artifact) -> AdRanker:
    ranker: AdRanker = unpack_mapped(artifact.file, _KIND)
    return ranker


def model_version(ranker: Artifact) -> str:
    return str(ranker.manifest["inputs"]["model"]).removeprefix("model/")
