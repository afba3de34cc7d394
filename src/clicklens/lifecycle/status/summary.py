"""The status of a workspace, as plain data. `status` prints it, and the front page shows it."""

from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from clicklens.evidence.headline import Headline
from clicklens.lifecycle.state.alerts import REFUSED_FILE
from clicklens.lifecycle.status.concerns import Concern
from clicklens.warehouse import RefusedFile


@dataclass(frozen=True)
class DayReason:
    day: date
    reason: str


@dataclass(frozen=True)
class DayAlert:
    day: date
    kind: str
    message: str

    @property
    def dated_message(self) -> str:
        """The message, after its day. A refused file belongs to no day."""
        return self.message if self.kind == REFUSED_FILE else f"{self.day}: {self.message}"


@dataclass(frozen=True)
class Status:
    """The field names are the keys of `status --json`."""

    workspace: Path
    live_model: str | None
    live_model_day: date | None
    live_since: datetime | None
    is_held: bool
    """True if promotion is paused since a rollback, until `models release`."""
    rolled_back_from: str | None
    """The model that a rollback took out, for as long as the one that it restored is live."""
    scores_day: date | None
    scores_model: str | None
    scores_ranker: str | None
    scores_jobs: int | None
    scores_written_at: datetime | None
    scores_age_days: int | None
    """From `scores_day` to today."""
    held_back: date | None
    """The day whose scores wait for `models publish`."""
    days: list[date]
    newest_day: date | None
    stray_days: list[date]
    """Loaded days after the newest real one, which hold only a few rows."""
    gaps: list[date]
    not_run: list[date]
    """Loaded days, later than the first that was run, that have no result."""
    stale: list[date]
    old_rules: list[date]
    """Days with rows that were read with other settings than the present ones."""
    excluded: list[DayReason]
    failed: list[DayReason]
    refused_files: list[RefusedFile]
    alerts: list[DayAlert]
    headline: Headline | None
    """The lift, from the newest night that has one."""
    refreshed_day: date | None = None
    """The day on which the published board stands, if a refresh has taken it past the run."""
    unfinished_day: date | None = None
    """A day after the newest whose logs are still coming in."""
    is_simulated: bool = False
    """True if the simulator made up every loaded day, so that the logs' age means nothing."""
    comparison: str | None = None
    """Whether the live model is better than the one before it, or when that will be known."""
    attention: list[Concern] = field(default_factory=list)
    """All of the above that needs a person, the most urgent first."""
