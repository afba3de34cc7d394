"""The rules of one day's run: whether the day can be run, whether it trains, and how it ends."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

from clicklens.console import note, warn
from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.data_faults import find_data_faults
from clicklens.lifecycle.days.exclusions import exclusions, lacks_clicks
from clicklens.lifecycle.days.sparse import is_sparse
from clicklens.lifecycle.days.trials import RunOptions, loading_digest
from clicklens.lifecycle.days.windows import PreparedWindow
from clicklens.lifecycle.state import obstacles
from clicklens.lifecycle.state.alerts import AnyAlert
from clicklens.lifecycle.state.nights import ArtifactKind, Night
from clicklens.lifecycle.state.obstacles import AnyObstacle, QuotedObstacle
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.lifecycle.steps import settings_digest
from clicklens.lifecycle.stored import stored_cv
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


def newest_day(context: Context, logs: Path | None) -> date:
    """The day that a run is for, unless it is given one."""
    warehouse = Warehouse.open(context)
    if (day := warehouse.newest_day()) is None:
        remedy = obstacles.mend_refused([file.path for file in warehouse.refused_files()]) or (
            "Put log files there, name another folder with --logs, or try `clicklens simulate`."
        )
        raise ClicklensError(
            f"There are no views or counts in {logs or context.workspace.logs}. {remedy}"
        )
    if unfinished := warehouse.unfinished_day():
        note(
            f"The logs of {unfinished} are unfinished. To run that day anyway, give it as the day."
        )
    return day


def refused_on(warehouse: Warehouse, day: date) -> list[str]:
    """The refused files that may hold this day's rows: all but those named for another day."""
    paths = (file.path for file in warehouse.refused_files())
    return [path for path in paths if str(day) in path or not re.search(r"\d{4}-\d\d-\d\d", path)]


def obstacle_to_running(warehouse: Warehouse, day: date) -> AnyObstacle | None:
    days = warehouse.days()
    if day not in days:
        loaded = (days[0], days[-1]) if days else None
        return obstacles.NoLogs(loaded=loaded, refused=refused_on(warehouse, day))
    if lacks_clicks(warehouse, day):
        return obstacles.NoClicksFile(refused=refused_on(warehouse, day))
    return None


def record_obstacle(
    context: Context, day: date, options: RunOptions, obstacle: AnyObstacle
) -> Night:
    """Record a day that was not run to its end."""
    with context.workspace.lock():
        state = read_state(context.workspace)
        night = Night(day=day, is_trial=options.is_trial(state), obstacle=obstacle)
        write_state(context.workspace, state.with_night(night))
    return night


@contextmanager
def recording_failure(context: Context, day: date, options: RunOptions) -> Iterator[None]:
    """Let `status` know of an error that ends the day's run."""
    try:
        yield
    except Exception as error:
        with suppress(ClicklensError, OSError):  # the error may be that nothing can be written
            record_obstacle(context, day, options, QuotedObstacle.of_error(day, error))
        raise


def open_night(warehouse: Warehouse, window: PreparedWindow, options: RunOptions) -> Night:
    """The night of a run that has its window. Each later step adds its result."""
    context, day = warehouse.context, window.bounds.day
    if missing := warehouse.missing_kinds(day):
        warn(f"{day} may be incomplete: it has no file of {' or '.join(sorted(missing))}.")
    return Night(
        day=day,
        is_trial=options.is_trial(read_state(context.workspace)),
        settings=settings_digest(context.settings),
        loading=loading_digest(context),
        excluded=list(window.bounds.excluded),
        alerts=find_data_faults(warehouse, window),
    ).having(window.snapshot, window.filtered, window.features)


def obstacle_to_training(
    warehouse: Warehouse,
    window: PreparedWindow,
    alerts: Sequence[AnyAlert] = (),
    should_train: bool = True,
) -> AnyObstacle | None:
    context, day = warehouse.context, window.bounds.day
    if fatal := [alert for alert in alerts if alert.is_fatal]:
        return obstacles.FatalAlerts(alerts=fatal)
    if not should_train:
        return obstacles.NotATrainingDay()
    if day in window.bounds.excluded and read_state(context.workspace).live:
        return obstacles.Excluded(reason=exclusions(warehouse, day)[day])
    funnel, min_jobs = Funnel.read(window.filtered), context.settings.filter.min_jobs
    if funnel.jobs_kept < min_jobs and not is_sparse(context, funnel):
        return obstacles.TooFewJobs(kept=funnel.jobs_kept, seen=funnel.jobs_seen, min_jobs=min_jobs)
    return None


def alerts_to_send(context: Context, night: Night) -> list[AnyAlert]:
    """Those that an earlier run of the day has not sent. A trial sends none."""
    before = read_state(context.workspace).nights.get(night.day)
    sent = {alert.key for alert in before.alerts} if before else set()
    # A refused file is reported every night, but not for each of the past days of a backfill.
    if night.day + timedelta(1) < (Warehouse.open(context).newest_day() or night.day):
        night = night.without_refused_files()
    return [] if night.is_trial else [alert for alert in night.alerts if alert.key not in sent]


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
    kinds = (kind for kind in get_args(ArtifactKind) if kind != "report")
    made = {kind: night.artifact(context, kind) for kind in kinds}
    if night.live and not night.model:
        made["model"] = live = context.artifacts.get("model", night.live)
        made["cv"] = stored_cv(context, live)
    elif night.live and night.live != night.model:
        made["live model"] = context.artifacts.get("model", night.live)
    return {role: artifact for role, artifact in made.items() if artifact}
