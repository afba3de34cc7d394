"""What the daily flow made of each day: one record a day, replaced when the day is run again."""

import json
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from pydantic import Field

from clicklens import __version__
from clicklens.atomic import write_json
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.registry import Action
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.settings.inputs import InputSettings
from clicklens.settings.operations import OperationSettings
from clicklens.settings.section import Section
from clicklens.settings.warehouse import WarehouseSettings
from clicklens.store.artifacts import Artifact, digest
from clicklens.store.workspace import Workspace

FORMAT_VERSION = 1

HELD_BACK, REFUSED_FILE = "held back", "refused file"
"""The kinds of alert that stand for as long as their cause does, and no longer."""

_UNRELATED_SETTINGS = {"memory_limit", "retention_days", "threads", "recsys", "pca"}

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
    loading: str | None = None
    """A digest of the settings with which the run loaded new files."""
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

    @property
    def is_held_back(self) -> bool:
        return any(alert.kind == HELD_BACK for alert in self.alerts)


def settings_digest(context: Context) -> str:
    """A digest of everything but the data that could change a day's result."""
    # The loading settings act through the data. Any setting that is not named here counts.
    unrelated = (InputSettings, WarehouseSettings, OperationSettings)
    names = {name for section in unrelated for name in section.model_fields}
    chosen = context.settings.model_dump(exclude=names | _UNRELATED_SETTINGS)
    return digest([__version__, CODE_VERSIONS, chosen])


def read_night(workspace: Workspace, day: date, trials: bool = False) -> Night | None:
    """The record of the day's last real run or, if asked, of its last trial."""
    for folder in _folders(workspace, trials):
        if (night := _read(folder / f"{day}.json")) and night.is_trial == trials:
            return night
    return None


def read_nights(workspace: Workspace, trials: bool = False) -> list[Night]:
    """In the order of their days. A day of the future, made of a misdated row, is left out."""
    paths = (path for each in _folders(workspace, trials) for path in each.glob("????-??-??.json"))
    days = {date.fromisoformat(path.stem) for path in paths}
    tomorrow = date.today() + timedelta(1)  # the board's zone may be ahead of this machine's
    nights = (read_night(workspace, day, trials) for day in sorted(days) if day <= tomorrow)
    return [night for night in nights if night]


def write_night(workspace: Workspace, night: Night) -> None:
    """A run that failed before it had a window does not replace the record of one that had."""
    with workspace.lock():
        before = read_night(workspace, night.day, night.is_trial)
        if before and before.snapshot and night.is_bad and not night.snapshot:
            return
        document = {"format_version": FORMAT_VERSION, **night.model_dump(mode="json")}
        write_json(_folders(workspace, night.is_trial)[0] / f"{night.day}.json", document)


def _folders(workspace: Workspace, trials: bool) -> list[Path]:
    """The first release kept trials among the real runs."""
    return [workspace.trials, workspace.nights] if trials else [workspace.nights]


def _read(path: Path) -> Night | None:
    """A record that cannot be read counts as none: running the day again restores it."""
    try:
        document = json.loads(path.read_bytes())
        if document.pop("format_version") > FORMAT_VERSION:
            raise ClicklensError(f"A newer clicklens wrote {path}. Upgrade.")
        return Night.model_validate(document)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None
