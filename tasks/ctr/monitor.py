"""Before training: how the logs look, and how the model before this day fares on it."""

from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.estimates import cluster_ids, numbered
from clicklens.ctr.monitoring.drift import measure_drift
from clicklens.ctr.monitoring.losses import without_needless_alerts
from clicklens.ctr.monitoring.measure import DayMonitoring
from clicklens.ctr.monitoring.outcomes import measure_outcomes, pool, predict_new_jobs
from clicklens.ctr.monitoring.traffic import measure_level
from clicklens.evidence.headline import NightLift
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import PreparedWindow
from clicklens.lifecycle.measuring.applications import check_applications, outages_in
from clicklens.lifecycle.measuring.comparisons import judge_on_views
from clicklens.lifecycle.measuring.experiments import measure_experiment
from clicklens.lifecycle.measuring.monitoring import (
    OUTCOMES,
    check_log,
    days_to_pool,
    model_to_monitor,
)
from clicklens.lifecycle.measuring.replays import replay_pages
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.stored import load_ad_model, load_window
from clicklens.store.artifacts import Artifact, digest
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import users_digest


@step
def monitor_day(context: Context, prepared: PreparedWindow, model: Artifact | None) -> Artifact:
    """The day's traffic and drift, how `model` fares on its views, and the lift."""
    day, features = prepared.bounds.day, prepared.features
    warehouse = Warehouse.open(context)
    of_log = check_log(warehouse, day) + check_applications(warehouse, prepared.bounds, model)
    outages = outages_in(warehouse, prepared.bounds)
    is_sound = day not in prepared.bounds.excluded
    older = model_to_monitor(context, day - timedelta(7)) if model and is_sound else None
    earlier = days_to_pool(context, day, prepared.bounds.excluded) if model else {}
    experiment = measure_experiment(
        warehouse, day - timedelta(prepared.bounds.window_days - 1), day
    )

    def write(folder: Path, context: Context) -> None:
        settings, limits = context.settings, context.settings.monitoring
        window, warehouse = load_window(context, features), Warehouse.open(context)
        clusters = cluster_ids(window.jobs)
        groups = numbered(clusters)
        first_day, jobs = day, 0
        measures = measure_level(window.record, groups, day, limits)
        if model and (
            today := predict_new_jobs(load_ad_model(model), window, clusters, day, settings)
        ):
            pq.write_table(today, folder / OUTCOMES)
            before = [pq.ParquetFile(one.file(OUTCOMES)).read() for one in earlier.values()]
            outcomes = pa.concat_tables([*before, today])
            measures += measure_outcomes(outcomes, limits)
            pooled = pool(outcomes, limits)
            first_day, jobs = pc.min(pooled["day"]).as_py(), len(pooled)
        measures += measure_drift(window, groups, day, settings)
        replay = None
        if model and is_sound:
            replay = replay_pages(warehouse, {day: model})
            measures += judge_on_views(warehouse, day, model, older, outages)
        lift = NightLift(day=day, experiment=experiment, replay=replay)
        lift.write(folder)
        measures += lift.measures(settings.experiment.control_share)
        DayMonitoring(
            day=day,
            model=model.version if model else None,
            first_day=first_day,
            jobs=jobs,
            measures=[*of_log, *without_needless_alerts(measures)],
        ).write(folder)

    log = digest([asdict(measure) for measure in of_log])
    inputs: dict[str, Artifact | str] = {"features": features, "log": log, **earlier}
    inputs |= {"model": model} if model else {}
    inputs |= {"experiment": digest(experiment.model_dump())} if experiment else {}
    inputs |= {"last week": older.version} if older else {}
    if model and (days := days_of_users(warehouse, prepared.bounds)):
        inputs["users"] = users_digest(warehouse, days, day)
    return produce(context, "monitoring", inputs, write, day=day)
