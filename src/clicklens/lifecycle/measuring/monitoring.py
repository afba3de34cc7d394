"""What monitoring needs from the workspace's past, and the alerts that it raises."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice

from clicklens.context import Context
from clicklens.ctr.monitoring.measure import POOLED_DAYS, DayMonitoring, Measure
from clicklens.ctr.monitoring.tracking import TrackingFault, Traffic
from clicklens.ctr.monitoring.traffic import USUAL_DAYS, measure_volume
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import suspect_days, traffic_back_from
from clicklens.lifecycle.state.alerts import QuotedAlert
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import usable_model
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

OUTCOMES = "outcomes.parquet"
"""In a monitoring artifact: the predicted and the real clicks of the day's new jobs."""

_KINDS = {"views": "volume", "click_rate": "tracking"}


def model_to_monitor(context: Context, day: date) -> Artifact | None:
    """The newest accepted model that has learned nothing from `day`."""
    return usable_model(context, read_state(context.workspace).accepted_before(day))


def alerts_of(monitoring: Artifact) -> list[QuotedAlert]:
    return [
        QuotedAlert(kind=_KINDS.get(one.metric, one.metric), segment=one.segment, text=one.alert)
        for one in DayMonitoring.read(monitoring).measures
        if one.alert
    ]


def check_log(warehouse: Warehouse, day: date) -> list[Measure]:
    """The day's volume and click rate, and an alert for each day that it shows to be broken."""
    recent = {each.day: each for each in islice(traffic_back_from(warehouse, day), 1 + USUAL_DAYS)}
    today = recent.pop(day, Traffic(day, 0, 0))  # a counts file may list nothing but zeros
    rate = today.rate if today.views else None
    faults = suspect_days(warehouse, last=day)
    own, known = faults.pop(day, None), suspect_days(warehouse, last=day - timedelta(1))
    return [
        measure_volume(today, [*recent.values()], warehouse.context.settings.monitoring),
        Measure("click_rate", None, rate, alert=_tracking_alert(own) if own else None),
        *(
            Measure("click_rate", str(past), fault.traffic.rate, alert=_tracking_alert(fault))
            for past, fault in faults.items()
            if past not in known
        ),
    ]


def _tracking_alert(fault: TrackingFault) -> str:
    day = fault.traffic.day
    return (
        f"Tracking looks broken on {day}: {fault}. The day stays out of training until its logs "
        f"are restated, or you run `clicklens models release --day {day}`."
    )


def days_to_pool(context: Context, day: date, excluded: Collection[date]) -> dict[str, Artifact]:
    """The monitoring of the sound days that this one may be pooled with, oldest first."""
    found = {}
    for past in (day - timedelta(back) for back in reversed(range(1, POOLED_DAYS))):
        night = None if past in excluded else read_state(context.workspace).nights.get(past)
        with suppress(ClicklensError):  # that night judged no job, or its artifact is gone
            if night and (monitoring := night.artifact(context, "monitoring")):
                monitoring.file(OUTCOMES)
                found[str(past)] = monitoring
    return found
