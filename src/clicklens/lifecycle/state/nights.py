"""What the daily flow made of one day. Running the day again replaces its night."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from clicklens.context import Context
from clicklens.documents import Figures
from clicklens.lifecycle.state.alerts import HELD_BACK, REFUSED_FILE, AnyAlert
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.obstacles import AnyObstacle, Outcome
from clicklens.store.artifacts import Artifact

ArtifactKind = Literal[
    "snapshot", "filtered", "features", "monitoring", "cv", "model", "scores", "report"
]


class Night(Figures):
    """Artifacts are named by their versions."""

    day: date
    at: datetime | None = None
    """When the night was recorded."""
    is_trial: bool = False
    """True if the run was not allowed to promote or publish."""
    obstacle: AnyObstacle | None = None
    settings: str | None = None
    """A digest of the settings and the code versions that the result depends on."""
    loading: str | None = None
    """A digest of the settings with which the run loaded new files."""
    excluded: list[date] = Field(default_factory=list)
    alerts: list[AnyAlert] = Field(default_factory=list)
    decision: Decision | None = None
    live: str | None = None
    """The model whose scores for the day were published."""
    snapshot: str | None = None
    filtered: str | None = None
    features: str | None = None
    monitoring: str | None = None
    cv: str | None = None
    model: str | None = None
    scores: str | None = None
    report: str | None = None

    @property
    def outcome(self) -> Outcome:
        return self.obstacle.outcome if self.obstacle else "trained"

    @property
    def reason(self) -> str:
        """Why the run trained no model, or else why the gate decided as it did."""
        if self.obstacle:
            return self.obstacle.explain(self.day)
        return self.decision.reason if self.decision else ""

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("not ready", "failed")

    @property
    def is_held_back(self) -> bool:
        return any(alert.kind == HELD_BACK for alert in self.alerts)

    def artifact(self, context: Context, kind: ArtifactKind) -> Artifact | None:
        version = getattr(self, kind)
        return context.artifacts.get(kind, version) if version else None

    def having(self, *artifacts: Artifact | None, **fields: object) -> "Night":
        """A copy that also names these artifacts, and has these fields changed."""
        versions = {artifact.kind: artifact.version for artifact in artifacts if artifact}
        return self.model_copy(update={**versions, **fields})

    def without_refused_files(self) -> "Night":
        alerts = [alert for alert in self.alerts if alert.kind != REFUSED_FILE]
        return self if len(alerts) == len(self.alerts) else self.having(alerts=alerts)
