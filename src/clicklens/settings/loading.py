"""Settings from their layers: defaults, preset, the workspace's file, `--config`, `--set`."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from clicklens.errors import UsageError
from clicklens.settings import Settings

PRESETS = ("classic",)

Layer = dict[str, Any]


def load_settings(
    workspace_file: Path | None = None,
    *,
    preset: str | None = None,
    config: Path | None = None,
    assignments: Sequence[str] = (),
) -> Settings:
    """Merge the layers, the later over the earlier, and validate the result."""
    if preset is not None and preset not in PRESETS:
        raise UsageError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    merged = defaults = _defaults()
    if preset:
        merged = _merge(merged, _packaged(f"{preset}.yaml"))
    if workspace_file and workspace_file.exists():
        merged = _merge(merged, _read(workspace_file))
    if config:
        merged = _merge(merged, _read(config))
    for assignment in assignments:
        merged = _merge(merged, _assigned(assignment))
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        raise UsageError("\n".join(_explain(e, defaults) for e in error.errors())) from None


def _defaults() -> Layer:
    merged: Layer = {}
    for file in files("clicklens.config").iterdir():
        if file.name.startswith("default"):
            merged = _merge(merged, _packaged(file.name))
    return merged


def _packaged(name: str) -> Layer:
    return yaml.load(files("clicklens.config").joinpath(name).read_bytes(), yaml.CSafeLoader) or {}


def _read(path: Path) -> Layer:
    try:
        return yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"Cannot read the settings in {path}: {error}") from None


def _assigned(assignment: str) -> Layer:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes key=value, not {assignment!r}.")
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        value = text
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return dict(value)


def _merge(lower: Layer, upper: Layer) -> Layer:
    merged = dict(lower)
    for key, value in upper.items():
        are_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if are_sections else value
    return merged


def _explain(error: Mapping[str, Any], defaults: Layer) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"Setting {key} = {error['input']!r}: {error['msg']}."
    nearest = difflib.get_close_matches(key, list(_keys(defaults)), n=1, cutoff=0)
    return f"Unknown setting {key}. Did you mean {nearest[0]}?"


def _keys(layer: Layer, prefix: str = "") -> Iterator[str]:
    for key, value in layer.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
