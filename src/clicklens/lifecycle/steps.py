"""The settings that each step of the daily flow is given, and the version that follows from them.

A step sees only the settings that are named here. To read another raises AttributeError, so no
setting can change a result without changing its version.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from clicklens import __version__
from clicklens.context import Context
from clicklens.lifecycle.versions import CODE_VERSIONS, recipe_of
from clicklens.settings import Settings
from clicklens.settings.inputs import InputSettings
from clicklens.settings.operations import OperationSettings
from clicklens.settings.warehouse import WarehouseSettings
from clicklens.store.artifacts import Artifact, digest

Group = TypeVar("Group", bound=BaseModel)

_TEXT = ("features", "position", "decimal_mark", "usual_columns")
_AD_MODEL = (*_TEXT, "training", "posterior", "seed")
_FILTER = ("filter.min_clicks", "filter.min_views")
_SPLIT = ("cv.split", "cv.max_jobs")

_GIVEN = {
    "filtered": _FILTER,
    "monitoring": (
        *("monitoring", "ranking", "experiment", "position", "seed", "window_days", "exclude_days"),
        *("features.categories", "training.loss", "gate.max_ctr", "columns.search_id"),
        "personalisation",
    ),
    "round": (*_AD_MODEL, *_SPLIT),
    "ad-fit": _AD_MODEL,
    "search": (*_TEXT, "search", "seed"),
    "ranker": (
        *("columns", "columns_by_kind", "timezone", "log_timezone", "date_format", "decimal_mark"),
        *("first_position", "ranking", "experiment", "personalisation", "floods.shared_ids"),
    ),
}
_INHERITED = {"monitoring": _FILTER, "round": _FILTER, "ad-fit": (*_FILTER, *_SPLIT)}
"""Settings that a step's inputs were made with. The inputs' versions cover them already."""

_WAREHOUSE = (
    *InputSettings.model_fields,
    *WarehouseSettings.model_fields,
    *("sources", "timezone", "memory_limit", "threads"),
)
"""Any step may open the warehouse. These act through its rows, which the snapshot covers."""

_NOT_OF_A_NIGHT = (*OperationSettings.model_fields, "retention_days", "recsys", "pca")


def produce(
    context: Context,
    kind: str,
    inputs: Mapping[str, Artifact | str],
    write: Callable[[Path, Context], None],
    *,
    also: Iterable[str] = (),
    **arguments: Any,
) -> Artifact:
    """The step's artifact. `write` gets a context with the step's settings, and those in `also`.

    `arguments` are any other values that the result depends on.
    """
    names = (*_GIVEN.get(kind, ()), *also)
    given = _only(context.settings, [*names, *_INHERITED.get(kind, ()), *_WAREHOUSE])
    values = _values(given, names)
    seed = values.pop("seed", None)
    recipe = recipe_of(kind, inputs, values | arguments, seed)
    narrowed = replace(context, settings=given)
    return context.artifacts.produce(recipe, lambda folder: write(folder, narrowed))


def settings_of(kind: str, settings: Settings) -> dict[str, Any]:
    """The values that the step is given."""
    return _values(settings, _GIVEN[kind])


def settings_digest(settings: Settings) -> str:
    """A digest of everything but the data that could change a day's result."""
    of_steps = [settings_of(kind, settings) for kind in _GIVEN]
    of_rules = settings.model_dump(exclude={*_WAREHOUSE, *_NOT_OF_A_NIGHT})
    return digest([__version__, CODE_VERSIONS, of_steps, of_rules])


def _values(settings: Settings, names: Iterable[str]) -> dict[str, Any]:
    """If the settings all lie in one group, the group's name is left out."""
    values = _only(settings, names).model_dump(mode="json")
    return dict(*values.values()) if len(values) == 1 else values


def _only(group: Group, names: Iterable[str]) -> Group:
    """A copy that has only these fields. A name may reach into a field, as in "cv.split"."""
    inner: dict[str, list[str]] = {}
    for name in names:
        field, _, rest = name.partition(".")
        inner.setdefault(field, []).append(rest)
    fields = {
        field: getattr(group, field) if "" in rest else _only(getattr(group, field), rest)
        for field, rest in inner.items()
    }
    return group.model_construct(**fields)
