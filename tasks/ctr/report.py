"""The daily report."""

from dataclasses import asdict
from pathlib import Path

from clicklens.context import Context
from clicklens.lifecycle.days.runs import artifacts_by_role
from clicklens.lifecycle.publishing.history import measures_in, recent_history
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_window
from clicklens.lifecycle.versions import recipe_of
from clicklens.report.daily import daily_page
from clicklens.report.daily.data import Intake
from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND
from clicklens.store.artifacts import Artifact, digest
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


@step
def write_daily_report(context: Context, night: Night) -> Artifact:
    """report.html, for a night with or without training."""
    intake = Intake.of(Warehouse.open(context), night.day, context.settings.window_days)
    state, artifacts = read_state(context.workspace), artifacts_by_role(context, night)
    measures = [one for one in recent_history(context, state, night.day) if one.day < night.day]
    measures += measures_in(artifacts["monitoring"])
    promoted = dict.fromkeys(str(one.model) for one in state.promotions_of(night.day))
    earlier_models = [model for model in promoted if model != night.model]

    def write(folder: Path) -> None:
        window, root = load_window(context, artifacts["features"]), context.workspace.root
        page = daily_page(night, artifacts, intake, measures, earlier_models, window, root)
        write_report(page, folder)

    history = [asdict(measure) for measure in measures]
    facts = night.model_dump(mode="json", exclude={"decision": {"at"}})
    record = digest([facts, asdict(intake), history, earlier_models])
    recipe = recipe_of(DAILY_KIND, {**artifacts, "record": record}, {"day": night.day})
    return context.artifacts.produce(recipe, write)
