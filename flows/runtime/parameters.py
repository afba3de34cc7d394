"""A run's workspace and overrides, as the four parameters that every flow has.

Prefect records parameters and shows them to anyone who can open its UI. A URL often holds a token
or a password, so a setting with one is recorded as `key=<hidden>`, and its value reaches the run
through the environment. A form refuses such a value.
"""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from clicklens.atomic import to_json
from clicklens.context import Context
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace

COMMON = ("workspace", "preset", "config", "settings")
HIDDEN = "<hidden>"
SECRET = re.compile(
    r"(?<!tcp)(?<!tls)://"  # any URL but a Dask scheduler's
    r"|^\s*(webhook|notify)\s*=\s*(?!<hidden>|null\b|\[\])\S"  # even a mistyped address for alerts
    r"|^\s*sources\b[\s\S]*\bdatabase\W?\s*:(?!\s*\W?\$\{\w+\}\W?\s*[,}])"  # or of a database
)
"""A database whose whole address is a variable of the environment is no secret."""
NO_SECRETS = (
    "A URL may hold a token or a password, and Prefect shows a run's parameters to all its users. "
    "Put the URL in clicklens.yaml, or in a file that you name in the field config."
)

_INHERITED = "CLICKLENS_SERVE_OPTIONS"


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
        (*inherited.get("assignments", ()), *(text for text in own if not text.endswith(HIDDEN))),
    )
    return Context.load(Workspace.locate(workspace), overrides)


def context_of(parameters: dict[str, Any]) -> Context:
    """The context of the run that has these parameters."""
    return load_context(*(parameters.get(name) for name in COMMON))


def require_workspace(context: Context, parameters: dict[str, Any]) -> None:
    """Only a run that is given its input may create its workspace."""
    has_input = any(parameters.get(name) for name in ("logs", "ratings", "file"))
    if not (has_input or context.settings.sources):
        context.workspace.require()


def without_secrets(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters as Prefect may record them."""
    return {name: _recorded(value) for name, value in parameters.items()}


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


def _recorded(value: Any) -> Any:
    if isinstance(value, list):
        return [_recorded(item) for item in value]
    if not (isinstance(value, str) and SECRET.search(value)):
        return value
    key = re.match(r"\s*[\w.]+\s*=", value)
    return f"{key[0] if key else ''}{HIDDEN}"
