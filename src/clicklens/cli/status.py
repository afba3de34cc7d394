"""`clicklens status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.context import Context

_ALERT_NIGHTS = 14


@command
def status(call: Invocation) -> None:
    """Show the live model, the days that are loaded, missing or out of date, and any alerts."""
    document = _gather(call.context)
    call.emit(document, *_lines(document))


def _gather(context: Context) -> dict[str, Any]:
    from clicklens.lifecycle.exclusions import exclusions
    from clicklens.lifecycle.nights import read_nights
    from clicklens.lifecycle.published import published_day
    from clicklens.lifecycle.registry import Registry
    from clicklens.lifecycle.staleness import days_between, stale_days
    from clicklens.warehouse import Warehouse

    registry, warehouse = Registry(context.workspace), Warehouse.open(context)
    live, days, excluded = registry.live_entry(), warehouse.days(), exclusions(warehouse)
    nights = read_nights(context.workspace)
    run = {night.day: night for night in nights if night.snapshot}
    return {
        "workspace": context.workspace.root,
        "live_model": live.model if live else None,
        "live_model_day": live.day if live else None,
        "is_held": registry.is_held(),
        "scores_day": published_day(context),
        "days": days,
        "gaps": sorted(set(days_between(days[0], days[-1])) - set(days)) if days else [],
        "not_run": [day for day in days if day not in run and day > min(run, default=day.min)],
        "stale": stale_days(warehouse),
        "excluded": [{"day": day, "reason": reason} for day, reason in excluded.items()],
        "failed": [{"day": night.day, "reason": night.reason} for night in nights if night.is_bad],
        "alerts": [
            {"day": night.day, **alert.model_dump()}
            for night in list(run.values())[-_ALERT_NIGHTS:]
            for alert in night.alerts
        ],
    }


def _lines(state: dict[str, Any]) -> Iterator[str]:
    from clicklens.lifecycle.staleness import spans

    days, stale = state["days"], state["stale"]
    live = f"{state['live_model']}, of {state['live_model_day']}" if state["live_model"] else "none"
    hold = " (held by a rollback, until `clicklens models release`)" if state["is_held"] else ""
    mend = f" (`clicklens backfill --start {stale[0]} --end {stale[-1]}`)" if stale else ""
    facts = {
        "Workspace": [state["workspace"]],
        "Live model": [live + hold],
        "Scores": [state["scores_day"] or "none"],
        "Days loaded": [f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"],
        "Gaps": [spans(state["gaps"]) or "none"],
        "Not run": [spans(state["not_run"])] if state["not_run"] else [],
        "Stale": [(spans(stale) or "none") + mend],
        "Kept out": [f"{one['day']}: {one['reason']}" for one in state["excluded"]],
        "Failed": [one["reason"] for one in state["failed"]],
        "Alerts": [f"{one['day']}: {one['message']}" for one in state["alerts"]] or ["none"],
    }
    for title, values in facts.items():
        for at, value in enumerate(values):
            yield f"{'' if at else title:<13}{value}"
