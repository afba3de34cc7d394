"""A workspace with the logs of a simulated board, and a model trained on them."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
from typer.testing import CliRunner

from clicklens.cli.app import app
from clicklens.context import Context
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.serving.loading import open_ranker
from clicklens.serving.ranking import Ranker
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import train_candidate
from clicklens.warehouse import Warehouse, ingest

SETTINGS = """
cv: {repeats: 1}
training: {sigma: 0.1, sparsity: 0}  # to save time, the ad model is not tuned
"""


def simulated(scenario: PageScenario, texts: pa.Table, root: Path, *assignments: str) -> Context:
    write_logs(scenario, root, texts=texts)
    Workspace(root).settings_file.write_text(SETTINGS)
    return Context.load(Workspace(root), Overrides(None, None, assignments))


def train(context: Context, day: date) -> ModelAndWindow:
    """Load all the logs, and learn from those up to the day."""
    with context.workspace.lock():
        ingest(context, None)
        window = prepare_window(context, WindowBounds.of(Warehouse.open(context), day))
        return ModelAndWindow(
            train_candidate(context, window).model, window.features, window.bounds
        )


def ranker_of(context: Context, trained: ModelAndWindow, *assignments: str) -> Ranker:
    return open_ranker(Context.load(context.workspace, Overrides(None, None, assignments)), trained)


def command(context: Context, line: str) -> Any:
    """What the command prints under --json."""
    words = [*line.split(), "--json", "--workspace", str(context.workspace.root)]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
