"""The daily report."""

from dataclasses import asdict
from pathlib import Path

from clicklens.context import Context
from clicklens.lifecycle.history import recent_history
from clicklens.lifecycle.nights import Night
from clicklens.lifecycle.runs import artifacts_by_role
from clicklens.lifecycle.stored import load_window
from clicklens.lifecycle.versions import recipe_of
from clicklens.report.daily import daily_page
from clicklens.report.daily.data import Intake
from clicklens.report.daily.inputs import DailyInputs
from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND
from clicklens.store.artifacts import Artifact, digest
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


@step
def write_daily_report(context: Context, night: Night) -> Artifact:
    """report.html, for a night with or without training."""
    intake = Intake.of(Warehouse.open(context), night.day, context.settings.window_days)
    measures, artifacts = recent_history(context, night), artifacts_by_role(context, night)
    inputs = DailyInputs(night, intake, measures, artifacts)

    def write(folder: Path) -> None:
        features = inputs.artifacts.get("features")
        jobs = load_window(context, features).jobs if features else None
        write_report(daily_page(inputs, jobs), folder)

    history = [asdict(measure) for measure in inputs.history]
    record = digest([night.model_dump(mode="json"), asdict(intake), history])
    recipe = recipe_of(DAILY_KIND, {**inputs.artifacts, "record": record}, {"day": night.day})
    return context.artifacts.produce(recipe, write)
