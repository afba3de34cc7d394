"""What one night knows of the lift, and the one figure that every page and command leads with."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from clicklens.ctr.monitoring.measure import Measure
from clicklens.documents import Document
from clicklens.evidence.experiment import Experiment, Variant
from clicklens.evidence.lift import Goal, Lift, goal_first
from clicklens.evidence.replay import Replay
from clicklens.evidence.wording import (
    experiment_in_words,
    is_ours,
    loss_warning,
    replay_in_words,
    share_warning,
    whose_forecast,
)

EXPERIMENT_METRICS = ("measured_lift", "control_share")

_NO_CONTROL = (
    "The model orders every page and there is no control group. So nobody can measure what it "
    "wins, and it slowly loses track of what a position is worth. Send a search_id with each "
    "request to /rank, and log the variant of the answer. To do without a control group, set "
    "experiment.control_share to 0."
)
LIVE_THEN = "the model that was live on each day"


@dataclass(frozen=True)
class Headline:
    """The field names are JSON keys. Without a figure, `summary` says why.

    `lift`, `low` and `high` are of clicks, whatever the goal is.
    """

    kind: Literal["measured", "forecast"] | None
    day: date
    """The last day that the figure is of."""
    lift: float | None
    low: float | None
    high: float | None
    revenue: dict[str, float] | None
    summary: list[str]
    worse_since: date | None = None
    """Set if the measured arm has been clearly worse from that day on."""
    applications: dict[str, float] | None = None
    goal: Goal = "clicks"
    about: str | None = None
    """Whose order the figures are of, in words."""

    @property
    def lifts(self) -> dict[str, Lift]:
        """Every figure by its name, with that of the goal first."""
        if not self.kind:
            return {}
        clicks = Lift.model_validate(self, from_attributes=True)
        applications = Lift(**self.applications) if self.applications else None
        revenue = {"revenue": Lift(**self.revenue)} if self.revenue else {}
        return goal_first(self.goal, clicks, applications) | revenue


class NightLift(Document):
    FILE = "lift.json"

    day: date
    experiment: Experiment | None
    """Of the window that ends on the day, if its views have variants."""
    replay: Replay | None
    """Of the day, if it is sound and a model was live before it."""

    def headline(self) -> Headline | None:
        """The measured lift if there is one, else the forecast."""
        measured = experiment_in_words(self.experiment) if self.experiment else []
        forecast = replay_in_words(self.replay) if self.replay else []
        if self.experiment and (arm := self.experiment.headline) and arm.clicks:
            whole = _headline("measured", arm.days[-1], arm, self.experiment.goal, measured)
            about = LIVE_THEN if is_ours(arm) else f"the variant {arm.variant[:40]!r}"
            return replace(whole, worse_since=arm.worse_since, about=about)
        if self.replay and self.replay.clicks:
            whole = _headline(
                "forecast", self.day, self.replay, self.replay.goal, forecast + measured
            )
            return replace(whole, about=whose_forecast(self.replay))
        reasons = measured + forecast
        return Headline(None, self.day, None, None, None, None, reasons) if reasons else None

    def measures(self, control_share: float) -> list[Measure]:
        """For the monitoring history. An experiment counts only on a day when it ran."""
        experiment, replay, measures = self.experiment, self.replay, []
        if replay:
            measures += _measure("lift", replay.clicks) + _measure("revenue_lift", replay.revenue)
            measures += _measure("applications_lift", replay.applications)
        if experiment and (arm := experiment.headline) and arm.days[-1] == self.day:
            running = (one for one in experiment.variants if one.days[-1] == self.day)
            losses = " ".join(filter(None, map(loss_warning, running)))
            measures += _measure("measured_lift", arm.clicks, losses or None)
            measures += _measure("measured_applications_lift", arm.applications)
            measures += _measure("measured_revenue_lift", arm.revenue)
            share, alert = experiment.control_share, share_warning(experiment)
            measures.append(Measure("control_share", None, share, alert=alert))
        elif replay and replay.is_model_served and control_share:
            measures.append(Measure("control_share", None, 0.0, alert=_NO_CONTROL))
        return measures


def _headline(
    kind: Literal["measured", "forecast"],
    day: date,
    found: Variant | Replay,
    goal: Goal,
    summary: list[str],
) -> Headline:
    lifts = found.model_dump(include={"clicks", "applications", "revenue"})
    return Headline(kind, day, **lifts.pop("clicks"), **lifts, summary=summary, goal=goal)


def _measure(metric: str, lift: Lift | None, alert: str | None = None) -> list[Measure]:
    return [Measure(metric, None, lift.lift, lift.low, lift.high, alert)] if lift else []
