"""Settings from their layers: defaults, preset, the workspace's file, `--config`, `--set`."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from clicklens.errors import UsageError
from clicklens.settings import Settings
from clicklens.settings.layer import Layer
from clicklens.settings.sources import PASSWORD

PRESETS = ("classic",)
_PACKAGED = files("clicklens.config")
_PREFACE = """\
## The settings of this workspace, all at their defaults. To change one, take the "# " off its
## line and off the lines of the sections that hold it.
"""


def load_settings(
    workspace_file: Path | None = None,
    *,
    preset: str | None = None,
    config: Path | None = None,
    assignments: Sequence[str] = (),
) -> Settings:
    """Merge the layers, the later over the earlier, and validate the result.

    A relative folder is looked for beside `config`, in the workspace, and in the working directory.
    """
    _refuse_passwords(assignments)
    chosen = chosen_layers(workspace_file, preset, config, assignments)
    layers = [_packaged("default.yaml"), *chosen]
    values = reduce(_merge, (layer.values for layer in layers))
    folders = [*(file.parent for file in (config, workspace_file) if file), Path()]
    try:
        return Settings.model_validate(values, context={"folders": folders})
    except ValidationError as error:
        faults = dict.fromkeys(_explain(fault, layers) for fault in error.errors())
        raise UsageError("\n".join(faults)) from None


def _refuse_passwords(assignments: Sequence[str]) -> None:
    """A run's overrides are kept in Prefect's record of it."""
    given = " ".join(text for text in assignments if text.lstrip().startswith("sources"))
    if any(not found["secret"].startswith("$") for found in PASSWORD.finditer(given)):
        raise UsageError(
            "A password after --set would stay in the run's record. Put it in the environment, "
            "and write ${NAME} in its place."
        )


def chosen_layers(
    workspace_file: Path | None, preset: str | None, config: Path | None, assignments: Sequence[str]
) -> list[Layer]:
    """What the user has put on top of the defaults."""
    if preset is not None and preset not in PRESETS:
        raise UsageError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    layers = [_packaged(f"{preset}.yaml")] if preset else []
    if workspace_file and workspace_file.exists():
        layers.append(Layer.from_file(workspace_file))
    if config:
        layers.append(Layer.from_file(config))
    return [*layers, *map(Layer.from_assignment, assignments)]


def settings_template() -> str:
    """The clicklens.yaml of a new workspace: every default, commented out.

    An explanation gets "##" and a setting "# ", so that the two are easy to tell apart.
    """
    explained = re.sub(
        r"(?m)^( *)#", r"\1##", _PACKAGED.joinpath("default.yaml").read_text("utf-8")
    )
    return _PREFACE + re.sub(r"(?m)^(?! *#)(?=.)", "# ", explained)


@cache
def _packaged(name: str) -> Layer:
    return Layer.from_text(_PACKAGED.joinpath(name).read_text("utf-8"), name)


def _merge(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for key, value in upper.items():
        # A section whose keys are all commented out is null, and changes nothing.
        is_section = isinstance(merged.get(key), dict) and isinstance(value, dict | None)
        merged[key] = _merge(merged[key], value or {}) if is_section else value
    return merged


def _explain(fault: Mapping[str, Any], layers: Sequence[Layer]) -> str:
    location, value = tuple(map(str, fault["loc"])), fault["input"]
    is_unknown = fault["type"] == "extra_forbidden"
    while is_unknown and isinstance(value, dict) and value:  # on to the key as it was typed
        name, value = next(iter(value.items()))
        location += (name,)
    key = ".".join(location)
    place = next(filter(None, (layer.place_of(location) for layer in reversed(layers))), None)
    where = f"{place}: " if place else ""
    if is_unknown:
        return f"{where}Unknown setting {key}. Did you mean {_nearest(key)}?"
    if fault["type"] == "model_type":
        return f"{where}Setting {key} is a section. Set its keys, as in {_nearest(f'{key}.')}."
    cause = fault["msg"].removeprefix("Value error, ")
    if isinstance(value, dict):
        return f"{where}Settings{f' {key}' if key else ''}: {cause}."
    if location[0] == "columns" and isinstance(value, list):
        return f"{where}Setting {key} takes one header. Name the others under columns_by_kind."
    if value is None:
        return f"{where}Setting {key} has no value. Give one, or leave the key out."
    if key.startswith(("sources", "webhook", "notify")) or "://" in str(value):  # may be a secret
        return f"{where}Setting {key}: {cause}."
    return f"{where}Setting {key} = {value!r}: {cause}."


def _nearest(key: str) -> str:
    known = list(_keys(Settings))
    same_ending = [name for name in known if name.endswith(f".{key.rpartition('.')[2]}")]
    return difflib.get_close_matches(key.lower(), same_ending or known, n=1, cutoff=0)[0]


def _keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _keys(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name
