"""The state of a workspace: every decision, every night, and what is published.

A `State` never changes. Each `with_` method returns the next one, and `storage.write_state` makes
that the workspace's.
"""

from datetime import UTC, date, datetime, timedelta

from pydantic import Field

from clicklens.documents import Figures
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.nights import Night


class Refresh(Figures):
    """The board as it stood on `day`. The counts are of what has happened since the night."""

    ranker: str
    day: date
    jobs: int
    new: int
    edited: int
    closed: int
    views: int
    clicks: int
    at: datetime


class Publication(Figures):
    """One model on one window's jobs. Artifacts are named by their versions."""

    model: str
    features: str
    day: date
    window_days: int
    jobs: int
    ranker: str | None = None
    """None if no ranker is stored. A reader then makes one from the model and the features."""
    at: datetime
    refresh: Refresh | None = None
    """The other fields are the night's, which no refresh changes."""

    @property
    def served(self) -> "Refresh | Publication":
        """The `ranker` that answers, with its `day`, its `jobs` and the time `at` which it came."""
        return self.refresh or self


class State(Figures):
    decisions: tuple[Decision, ...] = ()
    """In the order in which they were made."""
    nights: dict[date, Night] = Field(default_factory=dict)
    trials: dict[date, Night] = Field(default_factory=dict)
    published: Publication | None = None
    """Always of the live model."""
    is_rollback_unfinished: bool = False
    """True if the last decision is a rollback whose command has not reached its end."""

    def with_decision(self, decision: Decision | None) -> "State":
        """A night that is run again may bring a decision that is recorded already."""
        if decision is None or decision in self.decisions:
            return self
        return self.having(decisions=(*self.decisions, decision), is_rollback_unfinished=False)

    def with_night(self, night: Night) -> "State":
        """A run that failed before it had a window does not replace a night that had one."""
        nights = self.trials if night.is_trial else self.nights
        if before := nights.get(night.day):
            is_early_failure = night.has_failed and not night.snapshot
            if night.having(at=before.at) == before or (before.snapshot and is_early_failure):
                return self
        # Each run lists the refused files anew. To keep every night's list would bloat the record.
        nights = {day: other.without_refused_files() for day, other in nights.items()}
        nights[night.day] = night.having(at=datetime.now(UTC))
        changed = self.having(trials=nights) if night.is_trial else self.having(nights=nights)
        return changed.with_decision(night.decision)

    def having(self, **fields: object) -> "State":
        return self.model_copy(update=fields)

    def nights_in_order(self) -> list[Night]:
        """The real runs by day. A day of the future, made of a misdated row, is left out."""
        tomorrow = date.today() + timedelta(1)  # the board's zone may be ahead of this machine's
        return [self.nights[day] for day in sorted(self.nights) if day <= tomorrow]

    def lineage(self) -> list[Decision]:
        """The promotions that no rollback has undone. The last is the live model's."""
        promotions: list[Decision] = []
        for decision in self.decisions:
            if decision.action == "promoted":
                promotions.append(decision)
            elif decision.action == "rolled back":
                promotions.pop()
        return promotions

    @property
    def last_change(self) -> Decision | None:
        """The promotion or the rollback that made the live model live."""
        return next((one for one in reversed(self.decisions) if one.makes_live), None)

    @property
    def live(self) -> str | None:
        """The live model's version."""
        return change.model if (change := self.last_change) else None

    @property
    def live_day(self) -> date | None:
        return change.day if (change := self.last_change) else None

    @property
    def is_promotion_paused(self) -> bool:
        """After a rollback, no run promotes until `models release`."""
        for one in reversed(self.decisions):
            if one.action == "rolled back" or (one.action == "released" and not one.day):
                return one.action == "rolled back"
        return False

    def rolled_back(self) -> set[str]:
        """The models that a rollback took out, and that have not been live since."""
        models: set[str] = set()
        for decision in self.decisions:
            if decision.replaced:
                models.add(decision.replaced)
            if decision.makes_live and decision.model:
                models.discard(decision.model)
        return models

    def promotion_of(self, model: str) -> Decision | None:
        promotions = (one for one in reversed(self.decisions) if one.action == "promoted")
        return next((one for one in promotions if one.model == model), None)

    def name_of(self, model: str) -> str:
        """For people, who know a model by its day sooner than by its version."""
        promotion = self.promotion_of(model)
        day = promotion.day if promotion else None
        return f"the model of {day} ({model})" if day else f"model {model}"

    def promotions_of(self, day: date) -> list[Decision]:
        """The decisions that made a model of this day live."""
        return [one for one in self.decisions if one.action == "promoted" and one.day == day]

    def accepted_before(self, day: date) -> str | None:
        """The newest model of an earlier day that passed the gate and was not rolled back."""
        rolled_back = self.rolled_back()
        by_day = {
            one.day: one.model
            for one in self.decisions
            if one.action in ("promoted", "accepted") and one.model not in rolled_back
            if one.day and one.day < day
        }
        return by_day[max(by_day)] if by_day else None

    def released_days(self) -> set[date]:
        return {one.day for one in self.decisions if one.action == "released" and one.day}
