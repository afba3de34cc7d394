"""Running one day of many, and telling people how a day went."""

import time
from collections.abc import Callable
from datetime import date
from typing import Any

from prefect import Flow, State
from prefect.states import Completed

from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError, explain
from clicklens.flows.runtime.notifications import notify
from clicklens.flows.runtime.pipeline import failed
from clicklens.lifecycle.days.runs import alerts_to_send, obstacle_to_running, record_obstacle
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.publishing.commit import commit
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.obstacles import QuotedObstacle
from clicklens.lifecycle.state.record import Publication
from clicklens.lifecycle.state.storage import read_state
from clicklens.report.index import refresh_index
from clicklens.report.nights import what_happened
from clicklens.tasks.run_log import log_result
from clicklens.warehouse import Warehouse

RunDay = Callable[[date], Night]

_FRONT_PAGE_SECONDS = 60  # how far the page may fall behind during a long backfill


def close_night(context: Context, night: Night, publication: Publication | None) -> Night:
    """Print the alerts and send the new ones. Then commit the night with its publication."""
    for alert in night.alerts:
        warn(alert.message)
    for alert in alerts_to_send(context, night):
        notify(context, "alert", alert.message, day=night.day, kind=alert.kind)
    state = read_state(context.workspace).with_night(night).having(published=publication)
    commit(context, state)
    if night.decision and night.decision.is_weak and night.model == state.live:
        warn(f"The model of {night.day} is live, but weak: it needs more days or more jobs.")
    if night.outcome in ("trained", "scored"):  # else the run's end gives the reason
        log_result(
            f"{night.day}: {what_happened(night)}. {night.reason}",
            f"New model: {night.model or 'none'}. Live model: {state.live or 'none'}.",
        )
    return (state.trials if night.is_trial else state.nights)[night.day]


def attempt(context: Context, options: RunOptions, day: date, run_day: RunDay) -> Night:
    """One of many days: a run of its own in the UI, whose failure is recorded and not raised."""

    def one_day(day: date) -> State[Any]:
        try:
            night = run_day(day)
        except (ClicklensError, OSError) as error:
            return failed(explain(error), error)
        if night.has_failed:
            return failed(night.reason, night)
        if night.outcome == "too few jobs":
            log_result(night.reason)
            return Completed(name="Skipped", message=night.reason, data=night)
        return Completed(data=night)

    subflow = Flow(one_day, name="day", flow_run_name="{day}", persist_result=False)
    try:
        obstacle = obstacle_to_running(Warehouse.open(context), day)
        if obstacle and obstacle.outcome == "empty":  # there is nothing to run
            return record_obstacle(context, day, options, obstacle)
        result: Any = subflow(day, return_state=True).result(raise_on_failure=False)
        if isinstance(result, Night):
            return result
        raise result
    except Exception as error:
        return record_obstacle(context, day, options, QuotedObstacle.of_error(day, error))
    finally:
        page = context.workspace.index_page
        if not page.exists() or time.time() - page.stat().st_mtime > _FRONT_PAGE_SECONDS:
            refresh_index(context)
