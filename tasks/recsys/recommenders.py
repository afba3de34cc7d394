"""From a split to fitted recommenders and their metrics."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import pyarrow.parquet as pq

from clicklens.atomic import checksum
from clicklens.console import note, progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.reading import read_scores
from clicklens.recsys.evaluation import evaluate
from clicklens.recsys.model_list import ModelList
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import UnsuitableDataError
from clicklens.recsys.own_model import OwnModel
from clicklens.recsys.results import FitRecord
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.storage import save_model
from clicklens.recsys.training import Plan, train
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.stored import FittedModel, SkippedModel, StoredEvaluation, StoredSplit
from clicklens.tasks.step import step

PER_USER = "users.parquet"


def announce_tuning(context: Context, model_list: ModelList) -> None:
    settings = context.settings.recsys
    if settings.tuning.trials is None and set(model_list.models) & set(MODELS):
        note(
            f"Tuning each model with work worth up to {settings.tuning.budget:g} s on two idle "
            "cores (recsys.tuning.budget)."
        )


@step
def fit_recommender(
    context: Context, split: StoredSplit, name: str, earlier: Sequence[FittedModel | SkippedModel]
) -> FittedModel | SkippedModel:
    """Tune and fit one model, and store its arrays. It may build on the `earlier` ones."""
    if name not in MODELS:
        return _fit_own(context, split, name)
    parts = {
        fit.name: FitRecord.read(fit.artifact)
        for fit in earlier
        if isinstance(fit, FittedModel)
        and fit.split == split
        and fit.name in MODELS[name].builds_on
    }
    plan = Plan.of(name, context.settings.recsys, parts)

    def write(folder: Path) -> None:
        with progress_bar(f"Fitting {name}") as progress:
            model, record = train(plan, split.load(), split.seed, progress)
        save_model(model, folder)
        record.write(folder)

    inputs, version = {"split": split.parts}, MODELS[name].code_version
    recipe = Recipe("recommender", version, inputs, plan.describe(), split.seed)
    try:
        return FittedModel(name, split, context.artifacts.produce(recipe, write))
    except UnsuitableDataError as reason:
        return SkippedModel(name, str(reason))


def _fit_own(context: Context, split: StoredSplit, name: str) -> FittedModel:
    """Nothing tells whether the user's code has changed, so no earlier result is reused."""
    model, record = OwnModel.train(name, split.load().known, split.seed)
    recipe = Recipe("own-model", 1, {"split": split.parts}, {"model": name, "run": uuid4().hex})
    return FittedModel(name, split, context.artifacts.produce(recipe, record.write), model)


@step
def load_scores(context: Context, split: StoredSplit, name: str, path: Path) -> FittedModel:
    """Store a file of scores, so that it can be judged like a fitted model."""

    def write(folder: Path) -> None:
        read = read_scores(path, context.settings)
        try:
            scores = ScoreFile.from_rows(read.rows, split.load().dataset)
        except ValueError as error:
            raise ClicklensError(f"{path}: {error}") from None
        scores.save(folder)
        notes = list(read.report.notes)
        if unknown := len(read.rows) - len(scores):
            notes.append(f"Left out {unknown:,} of its rows: the ratings lack their user or item.")
        FitRecord(
            family="yours",
            summary="Scores from a file",
            predicts_stars=True,
            notes=notes,
        ).write(folder)

    inputs: dict[str, Artifact | str] = {"split": split.parts, "file": checksum(path)}
    recipe = Recipe("score-file", 1, inputs, context.settings.reading_options())
    stored = context.artifacts.produce(recipe, write)
    for text in FitRecord.read(stored).notes:
        warn(f"{path.name}: {text}")
    return FittedModel(name, split, stored)


def split_skipped(
    model_list: ModelList, fits: Sequence[FittedModel | SkippedModel]
) -> tuple[list[FittedModel], dict[str, str]]:
    """The listed models that could be fitted on every split, and why the others stepped aside."""
    names = [*model_list.models, *model_list.score_files]
    asked = [fit for name in names for fit in fits if fit.name == name]
    reasons = {fit.name: fit.reason for fit in asked if isinstance(fit, SkippedModel)}
    for name, reason in reasons.items():
        warn(f"{name} steps aside: {reason}.")
    fitted_models = [
        fit for fit in asked if isinstance(fit, FittedModel) and fit.name not in reasons
    ]
    if not fitted_models:
        raise ClicklensError("Every model stepped aside, so none can be judged. Name others.")
    return fitted_models, reasons


@step
def evaluate_model(context: Context, fitted_model: FittedModel) -> StoredEvaluation:
    """Store every metric for every user."""
    cutoffs = context.settings.recsys.cutoffs

    def write(folder: Path) -> None:
        predicts_stars = FitRecord.read(fitted_model.artifact).predicts_stars
        users, evaluation = evaluate(
            fitted_model.scorer(), fitted_model.split.load(), cutoffs, predicts_stars
        )
        pq.write_table(users, folder / PER_USER)
        evaluation.write(folder)

    recipe = Recipe("evaluation", 2, {"model": fitted_model.artifact}, {"cutoffs": cutoffs})
    return StoredEvaluation(fitted_model, context.artifacts.produce(recipe, write))
