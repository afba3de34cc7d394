"""The daily flow for a range of days, in order, skipping those that are up to date."""

from collections.abc import Collection
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from clicklens.console import note, progress_bar
from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.flows.daily import process_day
from clicklens.flows.runtime.night import attempt
from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.workers import Workers, workers
from clicklens.lifecycle.days.backfills import BadDaysError, RangeResult, days_to_train, up_to_date
from clicklens.lifecycle.days.staleness import days_between
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.status.reading import without_resolved_alerts
from clicklens.report.nights import what_happened
from clicklens.tasks.ctr.lists import export_lists
from clicklens.tasks.ctr.load import ingest_logs
from clicklens.tasks.ctr.train import train_ahead
from clicklens.tasks.prefect_ui import show_backfill
from clicklens.warehouse import Warehouse

_DAYS_AHEAD = 16  # the lock is held while Dask trains this many, so that no ingest changes them


@pipeline("backfill {start} to {end}")
def backfill(
    start: date,
    end: date,
    every: int = 1,
    last_only: bool = False,
    logs: Path | None = None,
    no_promote: bool = False,
    workspace: Path | None = None,
    preset: Literal["classic"] | None = None,
    config: Path | None = None,
    settings: list[str] | None = None,
) -> RangeResult:
    """Run each day of a range. Days that are up to date are skipped, so it resumes.

    Args:
        start: The first day.
        end: The last day, which is included.
        every: Train on every Nth day and on the last. The others are monitored and scored.
        last_only: Train on the last day alone.
        logs: A folder or file to load. If empty: the workspace's logs folder.
        no_promote: A trial: train and report, but leave the live model and its scores as they are.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        preset: The method as first published. It never replaces a live model.
        config: A YAML file of settings, applied over the workspace's own.
        settings: Overrides for this run, each as key=value.
    """
    if end < start:
        raise UsageError(f"--end ({end}) is before --start ({start}). Swap them.")
    if every < 1:
        raise UsageError("--every must be at least 1, which trains on every day.")
    context = load_context(workspace, preset, config, settings)
    options = RunOptions(no_promote, bool(context.overrides.preset))
    days = days_between(start, end)
    refused = ingest_logs(context, logs, options, days)
    warehouse = Warehouse.open(context)
    to_train = days_to_train(warehouse, days, every, last_only)
    done = up_to_date(warehouse, options, days, to_train)
    pending = [day for day in days if day not in done]
    with workers(context) as pool:
        nights = done | _run_days(context, pool, options, pending, to_train)
    if not all(night.is_trial for night in nights.values()):
        export_lists(context)

    state = read_state(context.workspace)
    shown = without_resolved_alerts(Warehouse.open(context), state, [nights[day] for day in days])
    result = RangeResult(shown, set(done), refused)
    show_backfill(result)
    if result.faults:
        raise BadDaysError(result)
    return result


def _run_days(
    context: Context, pool: Workers, options: RunOptions, days: list[date], to_train: set[date]
) -> dict[date, Night]:
    nights = {}
    with progress_bar("Days") as progress:
        for at, day in enumerate(days):
            progress(at, len(days))
            if context.settings.dask.enabled and at % _DAYS_AHEAD == 0:
                _train_side_by_side(context, pool, to_train & {*days[at : at + _DAYS_AHEAD]})
            run_day = partial(process_day, context, pool.map, options, should_train=day in to_train)
            nights[day] = night = attempt(context, options, day, run_day)
            note(f"{day}: {what_happened(night)}")
    return nights


def _train_side_by_side(context: Context, pool: Workers, days: Collection[date]) -> None:
    """Training reads no earlier result, so only the gate has to take the days in order."""
    with context.workspace.lock():
        pool.map("Training", train_ahead, [(context, day) for day in sorted(days)])
