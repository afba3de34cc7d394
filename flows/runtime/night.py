"""Running one day of many, and telling people how a day went."""

import time
from collections.abc import Callable
from datetime import date

from prefect import Flow

from clicklens.console import warn
from clicklens.context import Context
from clicklens.flows.runtime.notifications import notify
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.nights import Night, write_night
from clicklens.lifecycle.runs import Obstacle, alerts_to_send, reason_not_to_run
from clicklens.report.index import refresh_index
from clicklens.warehouse import Warehouse

RunDay = Callable[[date], Night]

_FRONT_PAGE_SECONDS = 60  # how far the page may fall behind during a long backfill


def close_night(context: Context, night: Night) -> Night:
    """Print the alerts, send the new ones to the webhook, and record the night."""
    for alert in night.alerts:
        warn(alert.message)
    for alert in alerts_to_send(context, night):
        notify(context, "alert", alert.message, day=night.day, kind=alert.kind)
    if night.decision and night.decision.is_weak and night.decision.action == "promoted":
        warn(f"The model of {night.day} is live, but weak: it needs more days or more jobs.")
    write_night(context.workspace, night)
    return night


def attempt(context: Context, options: RunOptions, day: date, run_day: RunDay) -> Night:
    """One of many days: a run of its own in the UI, whose failure is recorded and not raised."""

    def one_day(day: date) -> Night:
        return run_day(day)

    subflow = Flow(one_day, name="day", flow_run_name="{day}", persist_result=False)
    try:
        obstacle = reason_not_to_run(Warehouse.open(context), day)
        return obstacle.record(context, day, options) if obstacle else subflow(day)
    except Exception as error:
        return Obstacle.of_error(day, error).record(context, day, options)
    finally:
        page = context.workspace.index_page
        if not page.exists() or time.time() - page.stat().st_mtime > _FRONT_PAGE_SECONDS:
            refresh_index(context)
