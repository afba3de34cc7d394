"""Why a day's run gave no new model. An obstacle holds the facts, and explains them when shown."""

from abc import abstractmethod
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from clicklens.documents import Figures
from clicklens.errors import ClicklensError
from clicklens.lifecycle.state.alerts import AnyAlert

Outcome = Literal["trained", "scored", "too few jobs", "empty", "not ready", "failed"]


class Obstacle(Figures):
    outcome: Outcome

    @abstractmethod
    def explain(self, day: date) -> str: ...


def mend_refused(paths: Sequence[str]) -> str:
    """The remedy for missing rows that these refused files may hold. Empty if there are none."""
    named = ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if paths[3:] else "")
    text = f"Mend what was refused or held back: {named}. `clicklens status` says what is wrong."
    return text if paths else ""


class NoLogs(Obstacle):
    kind: Literal["no logs"] = "no logs"
    outcome: Outcome = "empty"
    loaded: tuple[date, date] | None = None
    """The first and the last day that were loaded."""
    refused: list[str] = Field(default_factory=list)
    """The refused files that may hold the day."""

    def explain(self, day: date) -> str:
        loaded = " The days loaded run from {} to {}.".format(*self.loaded) if self.loaded else ""
        remedy = mend_refused(self.refused) or "Add its files to the logs, or choose another day."
        return f"{day} has no views or counts.{loaded} {remedy}"


class NoClicksFile(Obstacle):
    kind: Literal["no clicks file"] = "no clicks file"
    outcome: Outcome = "not ready"
    refused: list[str] = Field(default_factory=list)

    def explain(self, day: date) -> str:
        if self.refused:
            return f"{day} has views, but no clicks were loaded. {mend_refused(self.refused)}"
        return (
            f"{day} has views, but its clicks have not arrived. Add the clicks file; if there "
            f"were no clicks, add a clicks-{day}.csv that holds only the header."
        )


class FatalAlerts(Obstacle):
    kind: Literal["fatal alerts"] = "fatal alerts"
    outcome: Outcome = "failed"
    alerts: list[AnyAlert]

    def explain(self, day: date) -> str:
        messages = " ".join(alert.message for alert in self.alerts)
        return f"Nothing was trained or published for {day}. {messages}"


class NotATrainingDay(Obstacle):
    kind: Literal["not a training day"] = "not a training day"
    outcome: Outcome = "scored"

    def explain(self, day: date) -> str:
        return "The backfill does not train on this day."


class TooFewJobs(Obstacle):
    kind: Literal["too few jobs"] = "too few jobs"
    outcome: Outcome = "too few jobs"
    kept: int
    seen: int
    min_jobs: int

    def explain(self, day: date) -> str:
        return (
            f"Too few jobs to train on {day}: {self.kept:,} of {self.seen:,} pass the filter, and "
            f"filter.min_jobs is {self.min_jobs}. Load more logs, raise window_days, or lower "
            "filter.min_views or filter.min_clicks."
        )


class Excluded(Obstacle):
    kind: Literal["excluded"] = "excluded"
    outcome: Outcome = "scored"
    reason: str

    def explain(self, day: date) -> str:
        return f"{day} is kept out: {self.reason}."


class QuotedObstacle(Obstacle):
    """An obstacle that arrives in words, as an error does."""

    kind: Literal["quoted"] = "quoted"
    text: str

    @classmethod
    def of_error(cls, day: date, error: Exception) -> "QuotedObstacle":
        cause = str(error) if isinstance(error, ClicklensError) else repr(error)
        return cls(outcome="failed", text=f"{day} failed: {cause}")

    def explain(self, day: date) -> str:
        return self.text


AnyObstacle = Annotated[
    NoLogs | NoClicksFile | FatalAlerts | NotATrainingDay | TooFewJobs | Excluded | QuotedObstacle,
    Field(discriminator="kind"),
]
