"""Whether applications are logged as usual, and the days whose clicks cannot teach about them."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.monitoring.measure import Measure
from clicklens.ctr.monitoring.tracking import Traffic, application_outages
from clicklens.ctr.search.training.logs import SearchLogs
from clicklens.lifecycle.days.exclusions import traffic_back_from
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.stored import application_summary
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

GOAL_METRIC = "goal"

_GOAL_UNKNOWN = (
    "ranking.goal is applications, but the model has learned from none, so the order is for "
    "clicks. Log applications with the ids of their clicks, and leave search.enabled on."
)


def outages_in(warehouse: Warehouse, bounds: WindowBounds) -> dict[date, float]:
    """The window's days whose applications went unlogged, each with the usual rate."""
    return application_outages(_by_day(warehouse, bounds), warehouse.context.settings.monitoring)


def without_outages(logs: SearchLogs, outages: Collection[date]) -> SearchLogs:
    """The logs, in which it is unknown whether the clicks of these days led to applications."""
    is_lost = pc.is_in(logs.rows["day"], pa.array(sorted(outages), pa.date32()))
    column = pc.if_else(is_lost, None, logs.rows["applications"])
    rows = logs.rows.drop_columns("applications").append_column("applications", column)
    return replace(logs, rows=rows, by_delay=logs.by_delay * bool(pc.sum(column).as_py()))


def check_applications(
    warehouse: Warehouse, bounds: WindowBounds, model: Artifact | None
) -> list[Measure]:
    """The day's applications per click, and whether `model` can order for the goal."""
    days, measures = _by_day(warehouse, bounds), []
    are_logged = any(one.clicks for one in days)
    if are_logged and (today := days[-1]).day == bounds.day:
        usual = outages_in(warehouse, bounds).get(today.day)
        alert = _outage_alert(today, usual) if usual else None
        measures.append(Measure("application_rate", None, today.rate, alert=alert))
    are_known = application_summary(model) if model else are_logged
    if warehouse.context.settings.ranking.goal == "applications" and not are_known:
        measures.append(Measure(GOAL_METRIC, None, None, alert=_GOAL_UNKNOWN))
    return measures


def _by_day(warehouse: Warehouse, bounds: WindowBounds) -> list[Traffic]:
    """Each day's clicks, and the credited applications that are stamped on it."""
    days, credited = set(bounds.days(warehouse)), warehouse.catalog.credited
    made = {day: sum(credited[day].by_view_day.values()) for day in days & credited.keys()}
    traffic = (one for one in traffic_back_from(warehouse, bounds.day) if one.day in days)
    return [Traffic(one.day, one.clicks, made.get(one.day, 0)) for one in traffic if one.clicks][
        ::-1
    ]


def _outage_alert(today: Traffic, usual: float) -> str:
    return (
        f"Applications look unlogged on {today.day}: {today.clicks:,} came with {today.views:,} "
        f"clicks, where {usual * today.views:,.0f} are usual. Check that they are exported, with "
        "the ids of their clicks. Until they are loaded, the model learns only clicks from the day."
    )
