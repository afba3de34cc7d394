"""What the daily flow made of each day: one record a day, replaced when the day is run again."""

import json
from datetime import date
from typing import Literal

from pydantic import Field

from clicklens import __version__
from clicklens.atomic import write_json
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.registry import Action
from clicklens.settings.ctr import CtrSettings
from clicklens.settings.section import Section
from clicklens.store.artifacts import Artifact, digest
from clicklens.store.workspace import Workspace

FORMAT_VERSION = 1

Outcome = Literal["trained", "scored", "too few jobs", "empty", "not ready", "failed"]
Part = Literal["snapshot", "filtered", "features", "monitoring", "cv", "model", "scores", "report"]


class Alert(Section):
    kind: str
    message: str


class Decision(Section):
    """What the gate decided. A weak candidate does not gain enough over a constant."""

    action: Action
    reason: str
    is_weak: bool = False


class Night(Section):
    """Artifacts are named by their versions. A trial is a run that was not allowed to promote."""

    day: date
    outcome: Outcome
    reason: str | None = None
    is_trial: bool = False
    settings: str | None = None
    excluded: list[date] = Field(default_factory=list)
    alerts: list[Alert] = Field(default_factory=list)
    decision: Decision | None = None
    live: str | None = None
    snapshot: str | None = None
    filtered: str | None = None
    features: str | None = None
    monitoring: str | None = None
    cv: str | None = None
    model: str | None = None
    scores: str | None = None
    report: str | None = None

    def artifact(self, context: Context, kind: Part) -> Artifact | None:
        version = getattr(self, kind)
        return context.artifacts.get(kind, version) if version else None

    def having(self, *artifacts: Artifact | None, **fields: object) -> "Night":
        """A copy that also names these artifacts, and has these fields changed."""
        versions = {artifact.kind: artifact.version for artifact in artifacts if artifact}
        return self.model_copy(update={**versions, **fields})

    @property
    def is_bad(self) -> bool:
        return self.outcome in ("not ready", "failed")


def settings_digest(context: Context) -> str:
    """A digest of everything but the data that could change a day's result."""
    keys = {"seed", "window_days", *CtrSettings.model_fields, "gate", "monitoring"}
    return digest([__version__, context.settings.model_dump(include=keys)])


def read_night(workspace: Workspace, day: date) -> Night | None:
    """A record that cannot be read counts as none: running the day again restores it."""
    path = workspace.nights / f"{day}.json"
    try:
        document = json.loads(path.read_bytes())
        if document.pop("format_version") > FORMAT_VERSION:
            raise ClicklensError(f"A newer clicklens wrote {path}. Upgrade.")
        return Night.model_validate(document)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def read_nights(workspace: Workspace) -> list[Night]:
    paths = sorted(workspace.nights.glob("????-??-??.json"))
    nights = (read_night(workspace, date.fromisoformat(path.stem)) for path in paths)
    return [night for night in nights if night]


def write_night(workspace: Workspace, night: Night) -> None:
    """Neither a trial nor a failure replaces the record of a real result."""
    with workspace.lock():
        before = read_night(workspace, night.day)
        if before and before.snapshot and not before.is_trial and (night.is_trial or night.is_bad):
            return
        document = {"format_version": FORMAT_VERSION, **night.model_dump(mode="json")}
        write_json(workspace.nights / f"{night.day}.json", document)
