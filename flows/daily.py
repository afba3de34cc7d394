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
from clicklens.flows.runtime.schedule import daily_run_name, run_on_schedule, scheduled_day
from clicklens.flows.runtime.workers import workers
from clicklens.lifecycle import runs
from clicklens.lifecycle.data_faults import find_data_faults
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.history import add_to_history
from clicklens.lifecycle.monitoring import alerts_of, model_to_monitor
from clicklens.lifecycle.nights import Night
from clicklens.lifecycle.upkeep import is_upkeep_due
from clicklens.lifecycle.windows import WindowBounds
from clicklens.tasks.ctr.live import pass_gate, publish_scores, tidy_up
from clicklens.tasks.ctr.load import ingest_logs
from clicklens.tasks.ctr.monitor import monitor_day
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.report import write_daily_report
from clicklens.tasks.ctr.train import train_candidate
from clicklens.tasks.index import show_report
from clicklens.tasks.step import RunEach
from clicklens.warehouse import Warehouse


@pipeline(daily_run_name)
def daily(
    day: date | None = None,
    no_promote: bool = False,
    logs: Path | None = None,
    preset: Literal["classic"] | None = None,
    settings: list[str] | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
) -> Night:
    """Load new logs, train and validate a model, and score the day's jobs.

    Args:
        day: The day to run. If empty: the newest day with views, or on schedule the day before.
        no_promote: A trial: train and report, but leave the live model and its scores as they are.
        logs: A folder or file to load. If empty: the workspace's logs folder.
        preset: The method as first published. It never replaces a live model.
        settings: Overrides for this run, each as key=value.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
    """
    context = load_context(workspace, preset, config, settings)
    options = RunOptions(no_promote, bool(context.overrides.preset))
    with workers(context) as pool:
        run_day = partial(process_day, context, pool.map, options)
        if day is None and (due := scheduled_day(context)):
            night = run_on_schedule(context, options, due, logs, run_day, pool.for_loading)
        else:
            refused = ingest_logs(context, logs, options, [day] if day else [], pool.for_loading)
            runs.require_accepted(refused)
            night = run_day(day or runs.newest_day(context, logs))
    if is_upkeep_due(context, night):
        tidy_up(context)
        forget_old_runs(context)
    return runs.require_model(night)


def process_day(
    context: Context, run_each: RunEach, options: RunOptions, day: date, should_train: bool = True
) -> Night:
    """The whole pipeline for one loaded day. A step whose artifact exists costs nothing."""
    with context.workspace.lock(), runs.recording_failure(context, day, options):
        warehouse = Warehouse.open(context)
        if obstacle := runs.reason_not_to_run(warehouse, day):
            return obstacle.record(context, day, options)

        window = prepare_window(context, WindowBounds.of(warehouse, day))
        faults = find_data_faults(warehouse, window)
        night = runs.open_night(warehouse, window, faults, options)

        monitoring = monitor_day(context, window, model_to_monitor(context, day))
        add_to_history(context, night, monitoring)
        night = night.having(monitoring, alerts=[*night.alerts, *alerts_of(monitoring)])

        if obstacle := runs.reason_not_to_train(warehouse, window, faults, should_train):
            night = obstacle.stop(night)
        else:
            candidate = train_candidate(context, window, run_each)
            decision = pass_gate(context, candidate, options)
            night = night.having(candidate.cv, candidate.model, decision=decision)
        night = publish_scores(context, night, window)

        report = write_daily_report(context, night)
        show_report(report)
        return close_night(context, night.having(report))
