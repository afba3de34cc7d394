"""A run's workspace and overrides, as the four parameters that every flow has.

Prefect records parameters and shows them to anyone who can open its UI. A URL often holds a token
or a password, so a setting with one is recorded as `key=<hidden>`, and its value reaches the run
through the environment.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from clicklens.atomic import to_json
from clicklens.context import Context
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace

_INHERITED = "CLICKLENS_SERVE_OPTIONS"
_HIDDEN = "=<hidden>"


def load_context(
    workspace: Path | None = None,
    preset: str | None = None,
    config: Path | None = None,
    settings: Sequence[str] | None = None,
) -> Context:
    """Read the settings anew. A run's own overrides go on top of those that it inherits."""
    inherited = json.loads(os.environ.get(_INHERITED, "{}"))
    originals = {_recorded(text): text for text in inherited.get("assignments", ())}
    own = [originals.get(text, text) for text in settings or ()]
    chosen = config or inherited.get("config")
    overrides = Overrides(
        preset or inherited.get("preset"),
        Path(chosen) if chosen else None,
        (*inherited.get("assignments", ()), *(text for text in own if not text.endswith(_HIDDEN))),
    )
    return Context.load(Workspace.locate(workspace), overrides)


def context_of(parameters: dict[str, Any]) -> Context:
    """The context of the run that has these parameters."""
    names = ("workspace", "preset", "config", "settings")
    return load_context(*(parameters.get(name) for name in names))


def as_parameters(context: Context) -> dict[str, Any]:
    """The parameters from which `load_context` builds this context again, less its secrets."""
    overrides = context.overrides
    parameters = {
        "workspace": str(context.workspace.root),
        "preset": overrides.preset,
        "config": overrides.config and str(overrides.config),
        "settings": [_recorded(text) for text in overrides.assignments],
    }
    return {name: value for name, value in parameters.items() if value}


def secrets_of(context: Context) -> Overrides:
    """The overrides that `as_parameters` hides."""
    assignments = context.overrides.assignments
    return Overrides(assignments=tuple(text for text in assignments if _recorded(text) != text))


def as_variables(overrides: Overrides) -> dict[str, str]:
    """The environment in which runs inherit these overrides."""
    return {_INHERITED: to_json(asdict(overrides))}


def _recorded(assignment: str) -> str:
    key, _, value = assignment.partition("=")
    return f"{key}{_HIDDEN}" if "://" in value else assignment
