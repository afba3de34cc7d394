"""From a split to fitted recommenders and their metrics."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from clicklens.atomic import checksum
from clicklens.console import progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.reading import read_scores
from clicklens.recsys.evaluation import evaluate, top_items
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import StepsAside
from clicklens.recsys.results import FitRecord, ListedItem
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.training import Plan, save_model, train
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.stored import Entrant, StoredEvaluation, StoredSplit, Withdrawal
from clicklens.tasks.step import step

PER_USER = "users.parquet"


@step
def fit_recommender(context: Context, split: StoredSplit, name: str) -> Entrant | Withdrawal:
    """Tune and fit one model, and store its arrays."""
    plan = Plan.of(name, context.settings.recsys)

    def write(folder: Path) -> None:
        with progress_bar(f"Fitting {name}") as progress:
            model, record = train(plan, split.load(), split.seed, progress)
        save_model(model, folder)
        record.write(folder)

    inputs, version = {"split": split.parts}, MODELS[name].code_version
    recipe = Recipe("recommender", version, inputs, plan.describe(), split.seed)
    try:
        return Entrant(name, split, context.artifacts.produce(recipe, write))
    except StepsAside as reason:
        warn(f"{name} steps aside: {reason}.")
        return Withdrawal(name, str(reason))


@step
def load_scores(context: Context, split: StoredSplit, name: str, path: Path) -> Entrant:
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
            pairs=len(scores),
        ).write(folder)

    inputs: dict[str, Artifact | str] = {"split": split.parts, "file": checksum(path)}
    recipe = Recipe("score-file", 1, inputs, context.settings.reading_options())
    stored = context.artifacts.produce(recipe, write)
    for note in FitRecord.read(stored).notes:
        warn(f"{path.name}: {note}")
    return Entrant(name, split, stored, is_score_file=True)


def sort_out(fits: Sequence[Entrant | Withdrawal]) -> tuple[list[Entrant], dict[str, str]]:
    """The models that could be fitted on every split, and why the others stepped aside."""
    reasons = {fit.name: fit.reason for fit in fits if isinstance(fit, Withdrawal)}
    entrants = [fit for fit in fits if isinstance(fit, Entrant) and fit.name not in reasons]
    if not entrants:
        raise ClicklensError("Every model stepped aside, so none can be judged. Name others.")
    return entrants, reasons


@step
def evaluate_model(context: Context, entrant: Entrant) -> StoredEvaluation:
    """Store every metric for every user."""

    def write(folder: Path) -> None:
        predicts_stars = FitRecord.read(entrant.artifact).predicts_stars
        users, evaluation = evaluate(entrant.scorer(), entrant.split.load(), predicts_stars)
        pq.write_table(users, folder / PER_USER)
        evaluation.write(folder)

    recipe = Recipe("evaluation", 1, {"model": entrant.artifact})
    return StoredEvaluation(entrant, context.artifacts.produce(recipe, write))


@step
def list_top_items(
    entrants: Sequence[Entrant], split: StoredSplit, user: int
) -> dict[str, list[ListedItem]]:
    """One user's best items under each model that was fitted on the split."""
    ratings = split.load()
    return {e.name: top_items(e.scorer(), ratings, user) for e in entrants if e.split == split}
