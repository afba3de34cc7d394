"""Which day a run is for, and what a scheduled run does that a manual one does not."""

from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from prefect.client.orchestration import get_client
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.night import RunDay, attempt
from clicklens.flows.runtime.notifications import notify
from clicklens.flows.runtime.parameters import context_of
from clicklens.flows.runtime.pipeline import deployed_run
from clicklens.lifecycle.days.runs import record_obstacle, require_accepted
from clicklens.lifecycle.days.staleness import missed_days
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.obstacles import QuotedObstacle
from clicklens.report.index import refresh_index
from clicklens.sources import SourceUnavailableError
from clicklens.tasks.ctr.load import await_day, ingest_logs
from clicklens.tasks.step import TransientError
from clicklens.warehouse import Warehouse

_IMMEDIATE = timedelta(minutes=1)  # a manual run due within this time counts as "run now"


def scheduled_day(context: Context) -> date | None:
    """The day before the run's scheduled time, even if it starts late. None for a manual run."""
    run = deployed_run()
    if run is None or not (run.expected_start_time and run.created):
        return None
    if not run.auto_scheduled and abs(run.expected_start_time - run.created) < _IMMEDIATE:
        return None
    zone = ZoneInfo(context.settings.timezone)
    return run.expected_start_time.astimezone(zone).date() - timedelta(1)


def daily_run_name() -> str:
    try:
        day = flow_run.parameters.get("day") or scheduled_day(context_of(flow_run.parameters))
    except ClicklensError:  # the flow itself will report the settings
        day = None
    return f"daily {day or '(newest day)'}"


def name_run_for(day: date) -> date:
    """A run that was given no day knows it only once the logs are loaded. Returns the day."""
    if (running := FlowRunContext.get()) and (run := running.flow_run):
        run.name = f"daily {day}"
        with get_client(sync_client=True) as client:
            client.update_flow_run(run.id, name=run.name)
    return day


def run_on_schedule(
    context: Context,
    options: RunOptions,
    day: date,
    logs: Path | None,
    run_day: RunDay,
) -> Night:
    """Catch up, wait for the day's files, and run it. A refused file fails the run at its end."""
    refused: list[str] = []
    with suppress(SourceUnavailableError):  # `await_day` waits for it
        refused += ingest_logs(context, logs, options, [day])
    for missed in missed_days(Warehouse.open(context), before=day):
        night = attempt(context, options, missed, run_day)
        if night.outcome == "failed":
            notify(context, "failure", night.reason, day=missed)
        if night.obstacle:
            warn(night.reason)

    refresh_index(context)  # the wait may take hours

    schedule = context.settings.schedule
    try:
        await_day.with_options(
            retries=schedule.retries, retry_delay_seconds=60 * schedule.retry_minutes
        )(context, options, day, logs, refused.append)
    except TransientError as error:
        record_obstacle(context, day, options, QuotedObstacle(outcome="not ready", text=str(error)))
        raise ClicklensError("\n".join([str(error), *refused])) from None
    night = run_day(day)
    require_accepted(refused)
    return night
