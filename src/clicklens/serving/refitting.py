"""A recommender to use: fitted again on all the ratings, with the settings that tuning chose."""

import os
from datetime import date

import pyarrow as pa

from clicklens.context import Context
from clicklens.lifecycle.upkeep.forgetting import WITH_USER_IDS
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.lists import Choice
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import Recommender
from clicklens.recsys.results import FitRecord
from clicklens.recsys.storage import load_model, save_model
from clicklens.recsys.training import refit
from clicklens.sql import query
from clicklens.store.artifacts import Artifact, ArtifactStore, Recipe
from clicklens.warehouse import Warehouse


def refitted(store: ArtifactStore, name: str, judged: Artifact, dataset: Dataset) -> Recommender:
    """It is fitted on first use, and stored unless the workspace is read-only."""
    manifest = judged.manifest
    recipe = Recipe("refit", MODELS[name].code_version, {"model": judged})
    settings = {
        other: manifest["settings"][other] for other in manifest["settings"].get("builds_on", ())
    }
    settings[name] = FitRecord.read(judged).settings

    def fit() -> Recommender:
        return refit(name, settings, dataset.matrix, manifest["seed"])

    is_stored = store.at(recipe.kind, recipe.version).is_whole()
    if not (is_stored or os.access(store.workspace.artifacts, os.W_OK)):
        return fit()
    return load_model(name, store.produce(recipe, lambda folder: save_model(fit(), folder)))


def choice_of(context: Context, ratings: Artifact) -> Choice:
    """Of the board's own jobs, only those that are open now are on offer."""
    offered = _open_jobs(Warehouse.open(context)) if ratings.kind == WITH_USER_IDS else None
    return Choice.of(Dataset.load(ratings), offered)


def _open_jobs(warehouse: Warehouse) -> pa.ChunkedArray:
    """The active jobs of the newest window, less any that are known to have closed since."""
    newest = warehouse.newest_day() or date.today()
    with warehouse.window(newest, warehouse.context.settings.window_days) as connection:
        today = {"today": max(newest, date.today())}
        return connection.sql(query("warehouse/open_jobs"), params=today).to_arrow_table()["job_id"]
