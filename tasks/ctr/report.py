"""The daily report."""

from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.lifecycle.nights import Night, Part
from clicklens.lifecycle.stored import load_window
from clicklens.report.daily import daily_page
from clicklens.report.daily.data import Intake
from clicklens.report.daily.inputs import DailyInputs
from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND
from clicklens.store.artifacts import Artifact, Recipe, digest
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse

_HISTORY_DAYS = 90


@step
def write_daily_report(context: Context, night: Night) -> Artifact:
    """report.html, for a night with or without training."""
    intake = Intake.of(Warehouse.open(context), night.day, context.settings.window_days)
    inputs = DailyInputs(night, intake, _history(context, night.day), _artifacts(context, night))

    def write(folder: Path) -> None:
        features = inputs.artifacts.get("features")
        jobs = load_window(context, features).jobs if features else None
        write_report(daily_page(inputs, jobs), folder)

    history = [asdict(measure) for measure in inputs.history]
    record = digest([night.model_dump(mode="json"), asdict(intake), history])
    recipe = Recipe(DAILY_KIND, 1, {**inputs.artifacts, "record": record}, {"day": night.day})
    return context.artifacts.produce(recipe, write)


def _artifacts(context: Context, night: Night) -> dict[str, Artifact]:
    made = {part: night.artifact(context, part) for part in get_args(Part) if part != "report"}
    if night.live and not night.model:
        made["model"] = live = context.artifacts.get("model", night.live)
        made["cv"] = context.artifacts.input_of(live, "cv")
    elif night.live and night.live != night.model:
        made["live model"] = context.artifacts.get("model", night.live)
    return {role: artifact for role, artifact in made.items() if artifact}


def _history(context: Context, day: date) -> list[DatedMeasure]:
    if not context.workspace.monitoring.exists():
        return []
    days = [("day", ">", day - timedelta(_HISTORY_DAYS)), ("day", "<=", day)]
    rows = pq.read_table(context.workspace.monitoring, filters=days).sort_by("day").to_pylist()
    return [DatedMeasure(**row) for row in rows]
