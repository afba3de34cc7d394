"""The rules of one day's run: whether the day can be run, whether it trains, and how it ends."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import get_args

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import exclusions, lacks_clicks
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.nights import Alert, Night, Outcome, Part, read_night, settings_digest
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.windows import PreparedWindow
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class Obstacle:
    """What stops a day short of a new model."""

    outcome: Outcome
    reason: str

    def stop(self, night: Night) -> Night:
        return night.having(outcome=self.outcome, reason=self.reason)

    def night(self, day: date) -> Night:
        """The record of a day that was not run at all."""
        return Night(day=day, outcome=self.outcome, reason=self.reason)


def newest_day(context: Context, logs: Path | None) -> date:
    """The newest day that has a file of its own, and not just a few rows past midnight."""
    warehouse = Warehouse.open(context)
    days = [day for day in warehouse.days() if warehouse.kinds(day)] or warehouse.days()
    if not days:
        raise ClicklensError(
            f"There are no views or counts in {logs or context.workspace.logs}. Put log files "
            "there, name another folder with --logs, or try `clicklens simulate`."
        )
    return days[-1]


def reason_not_to_run(warehouse: Warehouse, day: date) -> Obstacle | None:
    days = warehouse.days()
    if day not in days:
        loaded = f" The days loaded run from {days[0]} to {days[-1]}." if days else ""
        return Obstacle("empty", f"{day} has no views or counts.{loaded}")
    if lacks_clicks(warehouse, day):
        return Obstacle(
            "not ready",
            f"{day} has views, but its clicks have not arrived. Add the clicks file; if there "
            f"were no clicks, add a clicks-{day}.csv that holds only the header.",
        )
    return None


def open_night(warehouse: Warehouse, window: PreparedWindow, options: RunOptions) -> Night:
    """The record of a run that has its window. Each later step adds its result."""
    context, day = warehouse.context, window.bounds.day
    if missing := warehouse.missing_kinds(day):
        warn(f"{day} may be incomplete: it has no file of {' or '.join(sorted(missing))}.")
    return Night(
        day=day,
        outcome="trained",
        is_trial=options.is_trial(Registry(context.workspace)),
        settings=settings_digest(context),
        excluded=list(window.bounds.excluded),
    ).having(window.snapshot, window.filtered, window.features)


def reason_not_to_train(
    warehouse: Warehouse, window: PreparedWindow, should_train: bool = True
) -> Obstacle | None:
    context, day = warehouse.context, window.bounds.day
    if not should_train:
        return Obstacle("scored", "The backfill does not train on this day.")
    if day in window.bounds.excluded and Registry(context.workspace).live():
        return Obstacle("scored", f"{day} is kept out: {exclusions(warehouse, day)[day]}.")
    funnel, min_jobs = Funnel.read(window.filtered), context.settings.filter.min_jobs
    if funnel.jobs_kept < min_jobs:
        return Obstacle(
            "too few jobs",
            f"Too few jobs to train on {day}: {funnel.jobs_kept:,} of {funnel.jobs_seen:,} pass "
            f"the filter, and filter.min_jobs is {min_jobs}. Load more logs, raise window_days, "
            "or lower filter.min_views or filter.min_clicks.",
        )
    return None


def alerts_to_send(context: Context, night: Night) -> list[Alert]:
    """Those that an earlier run of the day has not sent. A trial sends none."""
    before = read_night(context.workspace, night.day)
    sent = before.alerts if before else []
    return [] if night.is_trial else [alert for alert in night.alerts if alert not in sent]


def require_model(night: Night) -> Night:
    """A single run fails on a day that should have given a model and could not."""
    if night.outcome not in ("trained", "scored"):
        scored = " The live model has scored the day's jobs." if night.scores else ""
        raise ClicklensError(f"{night.reason}{scored}")
    return night


def require_accepted(refused: list[str]) -> None:
    if refused:
        raise ClicklensError("\n".join(refused))


def artifacts_by_role(context: Context, night: Night) -> dict[str, Artifact]:
    """What a report describes. If nothing was trained, `model` and `cv` are the live model's."""
    made = {part: night.artifact(context, part) for part in get_args(Part) if part != "report"}
    if night.live and not night.model:
        made["model"] = live = context.artifacts.get("model", night.live)
        made["cv"] = context.artifacts.input_of(live, "cv")
    elif night.live and night.live != night.model:
        made["live model"] = context.artifacts.get("model", night.live)
    return {role: artifact for role, artifact in made.items() if artifact}
