"""Before training: how the logs look, and how the model before this day fares on new jobs."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.monitoring.drift import measure_drift
from clicklens.ctr.monitoring.measure import POOLED_DAYS, DayMonitoring, Measure
from clicklens.ctr.monitoring.outcomes import measure_outcomes, pool, predict_new_jobs
from clicklens.ctr.monitoring.tracking import TrackingFault, Traffic
from clicklens.ctr.monitoring.traffic import USUAL_DAYS, measure_level, measure_volume
from clicklens.ctr.validation.estimates import cluster_ids, numbered
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import suspect_days, traffic_back_from
from clicklens.lifecycle.history import add_to_history
from clicklens.lifecycle.nights import Alert, read_night
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import bounds_of, load_ad_model, load_window, snapshot_of
from clicklens.store.artifacts import Artifact, Recipe, digest
from clicklens.tasks.ctr.gate import sound_model
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse

_OUTCOMES = "outcomes.parquet"
_KINDS = {"views": "volume", "click_rate": "tracking"}


@step
def monitor_day(context: Context, day: date, features: Artifact, is_trial: bool) -> Artifact:
    """monitoring.json, which also joins the history unless a real run's figures are there."""
    model = sound_model(context, Registry(context.workspace).accepted_before(day))
    monitoring = _measure(context, day, features, model)
    before = read_night(context.workspace, day)
    if not (is_trial and before and not before.is_trial):
        add_to_history(context, day, monitoring)
    return monitoring


def alerts_of(monitoring: Artifact) -> list[Alert]:
    return [
        Alert(kind=_KINDS.get(measure.metric, measure.metric), message=measure.alert)
        for measure in DayMonitoring.read(monitoring).measures
        if measure.alert
    ]


def _measure(context: Context, day: date, features: Artifact, model: Artifact | None) -> Artifact:
    settings, limits = context.settings, context.settings.monitoring
    _, _, excluded = bounds_of(snapshot_of(context, features))
    of_log = _check_log(Warehouse.open(context), day)
    earlier = _earlier_days(context, day, excluded) if model else {}

    def write(folder: Path) -> None:
        window = load_window(context, features)
        clusters = cluster_ids(window.jobs)
        groups = numbered(clusters)
        first_day, jobs = day, 0
        measures = measure_level(window.record, groups, day, limits)
        if model and (
            today := predict_new_jobs(load_ad_model(model), window, clusters, day, settings)
        ):
            pq.write_table(today, folder / _OUTCOMES)
            outcomes = pa.concat_tables([*_outcomes_of(earlier.values()), today])
            measures += measure_outcomes(outcomes, limits)
            pooled = pool(outcomes, limits)
            first_day, jobs = pc.min(pooled["day"]).as_py(), len(pooled)
        measures += measure_drift(window, groups, day, settings)
        DayMonitoring(
            day=day,
            model=model.version if model else None,
            first_day=first_day,
            jobs=jobs,
            measures=[*of_log, *measures],
        ).write(folder)

    log = digest([asdict(measure) for measure in of_log])
    inputs: dict[str, Artifact | str] = {"features": features, "log": log, **earlier}
    inputs |= {"model": model} if model else {}
    chosen = {
        "day": day,
        "categories": settings.features.categories,
        "loss": settings.training.loss,
        **limits.model_dump(),
    }
    return context.artifacts.produce(Recipe("monitoring", 1, inputs, chosen, settings.seed), write)


def _check_log(warehouse: Warehouse, day: date) -> list[Measure]:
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


def _earlier_days(context: Context, day: date, excluded: Collection[date]) -> dict[str, Artifact]:
    """The monitoring of the sound days that this one may be pooled with, oldest first."""
    found = {}
    for past in (day - timedelta(back) for back in reversed(range(1, POOLED_DAYS))):
        night = None if past in excluded else read_night(context.workspace, past)
        with suppress(ClicklensError):  # that night judged no job, or its artifact is gone
            if night and (monitoring := night.artifact(context, "monitoring")):
                monitoring.file(_OUTCOMES)
                found[str(past)] = monitoring
    return found


def _outcomes_of(days: Iterable[Artifact]) -> list[pa.Table]:
    return [pq.ParquetFile(monitoring.file(_OUTCOMES)).read() for monitoring in days]
