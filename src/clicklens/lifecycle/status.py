"""Reading the state of a workspace, without a lock."""

from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from clicklens.context import Context
from clicklens.evidence.headline import EXPERIMENT_METRICS
from clicklens.lifecycle.attention import concerns
from clicklens.lifecycle.data_faults import refusal_alerts
from clicklens.lifecycle.exclusions import exclusions
from clicklens.lifecycle.experiments import latest_headline
from clicklens.lifecycle.nights import HELD_BACK, REFUSED_FILE, Night, read_nights
from clicklens.lifecycle.published import read_publication
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.staleness import days_between, stale_days
from clicklens.lifecycle.state import DayAlert, DayReason, Status
from clicklens.lifecycle.windows import is_overtaken
from clicklens.warehouse import Warehouse

_ALERT_NIGHTS = 14


def read_status(context: Context) -> Status:
    registry, warehouse = Registry(context.workspace), Warehouse.open(context)
    live, published = registry.live_entry(), read_publication(context.workspace)
    change = next((entry for entry in reversed(registry.entries()) if entry.makes_live), None)
    nights, held_back = read_nights(context.workspace), held_back_night(warehouse)
    run = [night for night in nights if night.snapshot]
    newest = warehouse.newest_day()
    real_days = [day for day in warehouse.days() if newest and day <= newest]
    today = datetime.now(ZoneInfo(warehouse.timezone)).date()
    status = Status(
        workspace=context.workspace.root,
        live_model=live.model if live else None,
        live_model_day=live.day if live else None,
        live_since=change.at if change else None,
        is_held=registry.is_held(),
        rolled_back_from=registry.rolled_back_from(),
        scores_day=published.day if published else None,
        scores_model=published.model if published else None,
        scores_ranker=published.ranker if published else None,
        scores_jobs=published.jobs if published else None,
        scores_written_at=published.written_at if published else None,
        scores_age_days=max((today - published.day).days, 0) if published else None,
        held_back=held_back.day if held_back else None,
        days=warehouse.days(),
        newest_day=newest,
        stray_days=warehouse.stray_days(),
        gaps=sorted({*days_between(real_days[0], newest)} - {*real_days}) if newest else [],
        not_run=sorted(
            {day for day in real_days if not run or day > run[0].day} - {one.day for one in run}
        ),
        stale=stale_days(warehouse),
        excluded=[DayReason(day, reason) for day, reason in exclusions(warehouse).items()],
        failed=[DayReason(night.day, str(night.reason)) for night in nights if night.is_bad],
        refused_files=warehouse.refused_files(),
        alerts=_alerts(warehouse, run, held_back, newest or today),
        headline=latest_headline(context, run),
    )
    return replace(status, attention=concerns(context, status, nights))


def held_back_night(warehouse: Warehouse) -> Night | None:
    """The newest night whose scores were held back, unless they or later ones are out by now."""
    published = read_publication(warehouse.context.workspace)
    nights = read_nights(warehouse.context.workspace)
    held = [night for night in nights if night.is_held_back]
    if not held or not published or published.features == held[-1].features:
        return None
    return None if is_overtaken(warehouse, held[-1].day, published.day) else held[-1]


def _alerts(
    warehouse: Warehouse, run: list[Night], held_back: Night | None, newest: date
) -> list[DayAlert]:
    """Those of the last nights, less those whose cause is gone, and each file that is refused."""
    of_nights = [
        DayAlert(night.day, alert.kind, alert.message)
        for night in run[-_ALERT_NIGHTS:]
        for alert in night.alerts
        if alert.kind != REFUSED_FILE and (alert.kind != HELD_BACK or night == held_back)
        if alert.kind not in EXPERIMENT_METRICS or night == run[-1]
    ]
    return of_nights + [
        DayAlert(newest, one.kind, one.message) for one in refusal_alerts(warehouse)
    ]
