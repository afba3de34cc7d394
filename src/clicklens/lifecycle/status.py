"""The state of a workspace, as `status` and the front page tell it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clicklens.context import Context
from clicklens.lifecycle.exclusions import exclusions
from clicklens.lifecycle.nights import read_nights
from clicklens.lifecycle.published import published_day
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.staleness import days_between, stale_days
from clicklens.warehouse import Warehouse

_ALERT_NIGHTS = 14


@dataclass(frozen=True)
class DayReason:
    day: date
    reason: str


@dataclass(frozen=True)
class DayAlert:
    day: date
    kind: str
    message: str


@dataclass(frozen=True)
class Status:
    """The field names are the keys of `status --json`."""

    workspace: Path
    live_model: str | None
    live_model_day: date | None
    is_held: bool
    """After a rollback, no run promotes until `models release`."""
    scores_day: date | None
    days: list[date]
    gaps: list[date]
    not_run: list[date]
    """Loaded days, later than the first that was run, that have no result."""
    stale: list[date]
    excluded: list[DayReason]
    failed: list[DayReason]
    alerts: list[DayAlert]


def read_status(context: Context) -> Status:
    registry, warehouse = Registry(context.workspace), Warehouse.open(context)
    live, days, nights = registry.live_entry(), warehouse.days(), read_nights(context.workspace)
    run = {night.day: night for night in nights if night.snapshot}
    return Status(
        workspace=context.workspace.root,
        live_model=live.model if live else None,
        live_model_day=live.day if live else None,
        is_held=registry.is_held(),
        scores_day=published_day(context),
        days=days,
        gaps=sorted(set(days_between(days[0], days[-1])) - set(days)) if days else [],
        not_run=[day for day in days if day not in run and day > min(run, default=day.min)],
        stale=stale_days(warehouse),
        excluded=[DayReason(day, reason) for day, reason in exclusions(warehouse).items()],
        failed=[DayReason(night.day, str(night.reason)) for night in nights if night.is_bad],
        alerts=[
            DayAlert(night.day, alert.kind, alert.message)
            for night in list(run.values())[-_ALERT_NIGHTS:]
            for alert in night.alerts
        ],
    )
