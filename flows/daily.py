"""The daily flow: from a folder of logs to a live model and a score for every active job."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from clicklens.context import Context
from clicklens.flows.runtime.night import close_night
from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.run_history import forget_old_runs
from clicklens.flows.runtime.schedule import (
    daily_run_name,
    name_run_for,
    run_on_schedule,
    scheduled_day,
)
from clicklens.flows.runtime.workers import workers
from clicklens.lifecycle.days import runs
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.measuring.monitoring import alerts_of, model_to_monitor
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.upkeep.pruning import is_upkeep_due
from clicklens.tasks.ctr.lists import export_lists
from clicklens.tasks.ctr.live import pass_gate, prepare_publication, tidy_up
from clicklens.tasks.ctr.load import ingest_logs
from clicklens.tasks.ctr.monitor import monitor_day
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.report import write_daily_report
from clicklens.tasks.ctr.train import train_candidate
from clicklens.tasks.prefect_ui import show_report
from clicklens.tasks.step import RunEach
from clicklens.warehouse import Warehouse


@pipeline(daily_run_name)
def daily(
    day: date | None = None,
    logs: Path | None = None,
    no_promote: bool = False,
    workspace: Path | None = None,
    preset: Literal["classic"] | None = None,
    config: Path | None = None,
    settings: list[str] | None = None,
) -> Night:
    """Load new logs, train and validate a model, and score the day's jobs.

    Args:
        day: The day to run. If empty: the newest day with views, or on schedule the day before.
        logs: A folder or file to load. If empty: the workspace's logs folder.
        no_promote: A trial: train and report, but leave the live model and its scores as they are.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        preset: The method as first published. It never replaces a live model.
        config: A YAML file of settings, applied over the workspace's own.
        settings: Overrides for this run, each as key=value.
    """
    context = load_context(workspace, preset, config, settings)
    options = RunOptions(no_promote, bool(context.overrides.preset))
    with workers(context) as pool:
        run_day = partial(process_day, context, pool.map, options)
        if day is None and (due := scheduled_day(context)):
            night = run_on_schedule(context, options, due, logs, run_day)
        else:
            refused = ingest_logs(context, logs, options, [day] if day else [])
            runs.require_accepted(refused)
            night = run_day(day or name_run_for(runs.newest_day(context, logs)))
    if not night.is_trial:
        export_lists(context)
    if is_upkeep_due(context, night):
        tidy_up(context)
        forget_old_runs(context)
    return runs.require_model(night)


def process_day(
    context: Context, run_each: RunEach, options: RunOptions, day: date, should_train: bool = True
) -> Night:
    """The whole pipeline for one loaded day. A step whose artifact exists costs nothing.

    The steps only add artifacts. `close_night` then changes the workspace's state, all at once.
    """
    with context.workspace.lock(), runs.recording_failure(context, day, options):
        warehouse = Warehouse.open(context)
        if obstacle := runs.obstacle_to_running(warehouse, day):
            return runs.record_obstacle(context, day, options, obstacle)

        window = prepare_window(context, WindowBounds.of(warehouse, day))
        night = runs.open_night(warehouse, window, options)

        monitoring = monitor_day(context, window, model_to_monitor(context, day))
        night = night.having(monitoring, alerts=[*night.alerts, *alerts_of(monitoring)])

        if obstacle := runs.obstacle_to_training(warehouse, window, night.alerts, should_train):
            night = night.having(obstacle=obstacle)
        else:
            candidate = train_candidate(context, window, run_each)
            decision = pass_gate(context, candidate, options)
            night = night.having(candidate.cv, candidate.model, decision=decision)
        night, publication = prepare_publication(context, night, window)

        report = write_daily_report(context, night)
        night = close_night(context, night.having(report), publication)
        show_report(report)
        return night
