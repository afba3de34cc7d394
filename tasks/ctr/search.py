"""From the window's searches to the search model, validated on its last days."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.search.training.logs import gather_searches
from clicklens.ctr.search.training.trainer import train_search_model
from clicklens.lifecycle.days.windows import PreparedWindow
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.stored import HELD_OUT_SEARCHES, load_window
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse
from clicklens.warehouse.loading.context_columns import context_names


@step
def fit_search(context: Context, prepared: PreparedWindow, encoder: dict[str, Any]) -> Artifact:
    """The search model and its summary, or no file if the logs have neither queries nor context."""
    names = list(context_names(context.settings))

    def write(folder: Path, context: Context) -> None:
        settings, window = context.settings, load_window(context, prepared.features)
        with prepared.bounds.open(Warehouse.open(context)) as connection:
            rows = gather_searches(connection, window.jobs.ids, settings.search)
        if rows is not None:
            trained = train_search_model(window, rows, names, settings)
            trained.model.save(folder)
            trained.summary.write(folder)
            pq.write_table(trained.held_out, folder / HELD_OUT_SEARCHES)

    inputs = {"features": prepared.features}
    return produce(context, "search", inputs, write, context_columns=names, **encoder)
