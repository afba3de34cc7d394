"""From a split to fitted recommenders, their metrics, and the report that compares them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from clicklens.atomic import checksum, write_json
from clicklens.console import progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.reading import read_scores
from clicklens.recsys.comparison import Bootstrap
from clicklens.recsys.evaluation import evaluate, top_items
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import StepsAside
from clicklens.recsys.ranking import Scorer
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.splits import Split
from clicklens.recsys.training import Plan, load_model, save_model, train
from clicklens.report.files import write_report
from clicklens.report.index import RECSYS_KIND
from clicklens.report.recsys import recsys_page
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.ratings import open_split
from clicklens.tasks.step import step

_FITTED, _BROUGHT = "recommender", "score-file"


@step
def fit_recommender(context: Context, split: Artifact, name: str) -> Artifact | str:
    """The model's arrays and model.json, or else its reason to step aside."""
    kind, plan, seed = MODELS[name], Plan.of(name, context.settings.recsys), split.manifest["seed"]

    def write(folder: Path) -> None:
        with progress_bar(f"Fitting {name}") as progress:
            model, record = train(plan, open_split(context, split), seed, progress)
        save_model(model, folder)
        about = {
            "family": kind.family,
            "summary": kind.summary,
            "predicts_stars": kind.predicts_stars,
        }
        write_json(folder / "model.json", about | record)

    recipe = Recipe(_FITTED, kind.code_version, {"split": split}, plan.describe(), seed)
    try:
        return context.artifacts.produce(recipe, write)
    except StepsAside as reason:
        warn(f"{name} steps aside: {reason}.")
        return str(reason)


@step
def load_scores(context: Context, split: Artifact, path: Path) -> Artifact:
    """A file of scores, stored so that it can be judged like a fitted model."""

    def write(folder: Path) -> None:
        read = read_scores(path, context.settings)
        try:
            scores = ScoreFile.from_rows(read.rows, open_split(context, split).dataset)
        except ValueError as error:
            raise ClicklensError(f"{path}: {error}") from None
        scores.save(folder)
        notes = read.report.notes
        if unknown := len(read.rows) - len(scores):
            notes = [
                *notes,
                f"Left out {unknown:,} of its rows: the ratings lack their user or item.",
            ]
        about = {"family": "yours", "summary": "Scores from a file", "predicts_stars": True}
        write_json(folder / "model.json", about | {"notes": notes, "pairs": len(scores)})

    inputs: dict[str, Artifact | str] = {"split": split, "file": checksum(path)}
    recipe = Recipe(_BROUGHT, 1, inputs, context.settings.reading_options())
    stored = context.artifacts.produce(recipe, write)
    for note in stored.read_json("model.json")["notes"]:
        warn(f"{path.name}: {note}")
    return stored


@step
def evaluate_model(context: Context, model: Artifact) -> Artifact:
    """users.parquet, with every measure for every user, and evaluation.json."""

    def write(folder: Path) -> None:
        about = model.read_json("model.json")
        users, figures = evaluate(*_open(context, model), about["predicts_stars"])
        pq.write_table(users, folder / "users.parquet")
        write_json(folder / "evaluation.json", about | figures)

    return context.artifacts.produce(Recipe("evaluation", 1, {"model": model}), write)


@step
def compare_models(
    context: Context, split: Artifact, evaluations: Mapping[str, Sequence[Artifact]]
) -> Artifact:
    """comparison.json. Each model has an evaluation per repeat; `split` is the first repeat's."""
    resamples, seed = context.settings.recsys.resamples, context.settings.seed
    ratings = context.artifacts.input_of(split, "ratings")

    def write(folder: Path) -> None:
        tables = {
            name: [pq.read_table(repeat.file("users.parquet")) for repeat in repeats]
            for name, repeats in evaluations.items()
        }
        warm = Bootstrap(tables, cold=False, resamples=resamples, seed=seed)
        cold = Bootstrap(tables, cold=True, resamples=resamples, seed=seed)
        document = {
            "ratings": ratings.read_json("ratings.json"),
            "split": split.read_json("split.json") | {"repeats": len(next(iter(tables.values())))},
            "resamples": resamples,
            "models": {
                name: first.read_json("evaluation.json") | {"evaluation": str(first)}
                for name, (first, *_) in evaluations.items()
            },
            "results": list(warm.results()),
            "cold_results": list(cold.results()),
            "differences": list(warm.differences()),
        }
        write_json(folder / "comparison.json", document)

    inputs = {
        f"{name} {number}": repeat
        for name, repeats in evaluations.items()
        for number, repeat in enumerate(repeats, start=1)
    }
    settings = {"models": list(evaluations), "resamples": resamples}
    return context.artifacts.produce(Recipe("comparison", 1, inputs, settings, seed), write)


@step
def list_top_items(context: Context, model: Artifact, user: int) -> list[dict[str, Any]]:
    return top_items(*_open(context, model), user)


@step
def write_recsys_report(
    context: Context, comparison: Artifact, name: str, stepped_aside: Mapping[str, str]
) -> Artifact:
    def write(folder: Path) -> None:
        write_report(
            recsys_page(comparison.read_json("comparison.json"), name, stepped_aside), folder
        )

    settings = {"file": name, "stepped_aside": dict(stepped_aside)}
    recipe = Recipe(RECSYS_KIND, 1, {"comparison": comparison}, settings)
    return context.artifacts.produce(recipe, write)


def _open(context: Context, model: Artifact) -> tuple[Scorer, Split]:
    stored = load_model(model) if model.kind == _FITTED else ScoreFile.load(model)
    return stored.scores, open_split(context, context.artifacts.input_of(model, "split"))
