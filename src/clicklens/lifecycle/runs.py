"""The rules of one day's run: whether the day can be run, whether it trains, and how it ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.data_faults import DataFault
from clicklens.lifecycle.exclusions import exclusions, lacks_clicks
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.nights import (
    REFUSED_FILE,
    Alert,
    Night,
    Outcome,
    Part,
    read_night,
    settings_digest,
    write_night,
)
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import stored_cv
from clicklens.lifecycle.trials import loading_digest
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

    def record(self, context: Context, day: date, options: RunOptions) -> Night:
        """Write the record of a day that was not run to its end."""
        is_trial = options.is_trial(Registry(context.workspace))
        night = self.stop(Night(day=day, outcome=self.outcome, is_trial=is_trial))
        write_night(context.workspace, night)
        return night

    @classmethod
    def of_error(cls, day: date, error: Exception) -> "Obstacle":
        cause = str(error) if isinstance(error, ClicklensError) else repr(error)
        return cls("failed", f"{day} failed: {cause}")


def newest_day(context: Context, logs: Path | None) -> date:
    """The day that a run is for, unless it is given one."""
    day = Warehouse.open(context).newest_day()
    if day is None:
        raise ClicklensError(
            f"There are no views or counts in {logs or context.workspace.logs}. Put log files "
            "there, name another folder with --logs, or try `clicklens simulate`."
        )
    return day


def reason_not_to_run(warehouse: Warehouse, day: date) -> Obstacle | None:
    days = warehouse.days()
    if day not in days:
        loaded = f" The days loaded run from {days[0]} to {days[-1]}." if days else ""
        remedy = "Add its files to the logs, or choose another day."
        return Obstacle("empty", f"{day} has no views or counts.{loaded} {remedy}")
    if lacks_clicks(warehouse, day):
        return Obstacle(
            "not ready",
            f"{day} has views, but its clicks have not arrived. Add the clicks file; if there "
            f"were no clicks, add a clicks-{day}.csv that holds only the header.",
        )
    return None


@contextmanager
def recording_failure(context: Context, day: date, options: RunOptions) -> Iterator[None]:
    """Let `status` know of an error that ends the day's run."""
    try:
        yield
    except Exception as error:
        with suppress(ClicklensError, OSError):  # the error may be that nothing can be written
            Obstacle.of_error(day, error).record(context, day, options)
        raise


def open_night(
    warehouse: Warehouse, window: PreparedWindow, faults: Sequence[DataFault], options: RunOptions
) -> Night:
    """The record of a run that has its window. Each later step adds its result."""
    context, day = warehouse.context, window.bounds.day
    if missing := warehouse.missing_kinds(day):
        warn(f"{day} may be incomplete: it has no file of {' or '.join(sorted(missing))}.")
    return Night(
        day=day,
        outcome="trained",
        is_trial=options.is_trial(Registry(context.workspace)),
        settings=settings_digest(context),
        loading=loading_digest(context),
        excluded=list(window.bounds.excluded),
        alerts=[fault.alert for fault in faults],
    ).having(window.snapshot, window.filtered, window.features)


def reason_not_to_train(
    warehouse: Warehouse,
    window: PreparedWindow,
    faults: Sequence[DataFault] = (),
    should_train: bool = True,
) -> Obstacle | None:
    context, day = warehouse.context, window.bounds.day
    if fatal := [fault.alert.message for fault in faults if fault.is_fatal]:
        return Obstacle("failed", f"Nothing was trained or published for {day}. {' '.join(fatal)}")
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
    sent = list(before.alerts) if before else []
    # A refused file is told of every night, but not for each of the past days of a backfill.
    if night.day + timedelta(1) < (Warehouse.open(context).newest_day() or night.day):
        sent += [alert for alert in night.alerts if alert.kind == REFUSED_FILE]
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
        made["cv"] = stored_cv(context, live)
    elif night.live and night.live != night.model:
        made["live model"] = context.artifacts.get("model", night.live)
    return {role: artifact for role, artifact in made.items() if artifact}
