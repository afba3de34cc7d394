"""Reading the status of a workspace, without a lock."""

from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from clicklens.context import Context
from clicklens.ctr.simulator import recorded_scenario
from clicklens.evidence.headline import EXPERIMENT_METRICS
from clicklens.lifecycle.days.data_faults import refusal_alerts
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.lifecycle.days.staleness import days_between, stale_days
from clicklens.lifecycle.measuring.applications import GOAL_METRIC
from clicklens.lifecycle.measuring.experiments import latest_headline
from clicklens.lifecycle.publishing.publication import held_back_night
from clicklens.lifecycle.state.alerts import HELD_BACK, REFUSED_FILE
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.status.attention import needing_attention
from clicklens.lifecycle.status.comparison import against_the_model_before
from clicklens.lifecycle.status.summary import DayAlert, DayReason, Status
from clicklens.warehouse import Warehouse

_ALERT_NIGHTS = 14


def read_status(context: Context, state: State) -> Status:
    warehouse, nights = Warehouse.open(context), state.nights_in_order()
    change, published = state.last_change, state.published
    held_back = held_back_night(warehouse, state)
    run = [night for night in nights if night.snapshot]
    served = published.served if published else None
    newest, unfinished = warehouse.newest_day(), warehouse.unfinished_day()
    real_days = [day for day in warehouse.days() if newest and day <= newest]
    today = datetime.now(ZoneInfo(warehouse.timezone)).date()
    simulated = recorded_scenario(context.workspace.root)
    status = Status(
        workspace=context.workspace.root,
        live_model=state.live,
        live_model_day=state.live_day,
        live_since=change.at.replace(microsecond=0) if change else None,
        is_held=state.is_promotion_paused,
        rolled_back_from=change.replaced if change else None,
        scores_day=published.day if published else None,
        scores_model=published.model if published else None,
        scores_ranker=served.ranker if served else None,
        scores_jobs=served.jobs if served else None,
        scores_written_at=served.at.replace(microsecond=0) if served else None,
        refreshed_day=published.refresh.day if published and published.refresh else None,
        scores_age_days=max((today - published.day).days, 0) if published else None,
        held_back=held_back.day if held_back else None,
        days=warehouse.days(),
        newest_day=newest,
        unfinished_day=unfinished,
        stray_days=warehouse.stray_days(),
        gaps=sorted({*days_between(real_days[0], newest)} - {*real_days}) if newest else [],
        not_run=sorted(
            {day for day in real_days if not run or day > run[0].day} - {one.day for one in run}
        ),
        stale=stale_days(warehouse),
        old_rules=warehouse.days_with_old_rules(),
        excluded=[DayReason(*one) for one in exclusions(warehouse).items() if one[0] != unfinished],
        failed=[DayReason(night.day, night.reason) for night in nights if night.has_failed],
        refused_files=warehouse.refused_files(),
        alerts=_alerts(warehouse, state, run[-_ALERT_NIGHTS:], newest or today),
        headline=latest_headline(context, state),
        is_simulated=bool(simulated and {*warehouse.days()} <= {*simulated.dates}),
        comparison=against_the_model_before(state),
    )
    return replace(status, attention=needing_attention(warehouse, state, status))


def without_resolved_alerts(warehouse: Warehouse, state: State, nights: list[Night]) -> list[Night]:
    """An alert about a refused file or about held-back scores lasts only as long as its cause."""
    refused = {alert.key for alert in refusal_alerts(warehouse)}
    held_back = held_back_night(warehouse, state)

    def unresolved(night: Night) -> Night:
        is_held_back = held_back is not None and held_back.day == night.day
        alerts = [
            alert
            for alert in night.alerts
            if alert.kind != REFUSED_FILE or alert.key in refused
            if alert.kind != HELD_BACK or is_held_back
        ]
        return night.having(alerts=alerts)

    return [unresolved(night) for night in nights]


def _alerts(warehouse: Warehouse, state: State, nights: list[Night], day: date) -> list[DayAlert]:
    """The nights' alerts, and one dated `day` for each file that is refused now."""
    of_nights = [
        DayAlert(night.day, alert.kind, alert.message)
        for night in without_resolved_alerts(warehouse, state, nights)
        for alert in night.without_refused_files().alerts
        if alert.kind not in (*EXPERIMENT_METRICS, GOAL_METRIC) or night.day == nights[-1].day
    ]
    return of_nights + [DayAlert(day, one.kind, one.message) for one in refusal_alerts(warehouse)]
