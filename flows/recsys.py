"""The recommender evaluation: load, split, fit, evaluate, compare, report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.workers import Workers, workers
from clicklens.recsys.lineup import Lineup
from clicklens.report.files import HTML, SUMMARY
from clicklens.store.artifacts import Artifact
from clicklens.tasks.index import show_report, update_index
from clicklens.tasks.recsys.ratings import export_parts, find_user, load_ratings, split_ratings
from clicklens.tasks.recsys.recommenders import (
    compare_models,
    evaluate_model,
    fit_recommender,
    list_top_items,
    load_scores,
    write_recsys_report,
)

Repeats = dict[str, list[Artifact]]
"""For each model, one artifact per split."""


@pipeline("recsys {ratings.name}")
def recsys(
    ratings: Path,
    models: list[str] | None = None,
    scores: list[str] | None = None,
    export_split: Path | None = None,
    top: str | None = None,
    settings: list[str] | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
    preset: Literal["classic"] | None = None,
) -> dict[str, Any]:
    """Compare recommenders on a file of ratings.

    Args:
        ratings: A file of user, item and rating, or a MovieLens folder or zip, by its full path.
        models: The models to fit, such as hpf and ccd. Default: all.
        scores: Your own models, each as NAME=FILE, a table of user, item and score.
        export_split: A folder for train.csv, validation.csv and test.csv.
        top: A user whose best items are listed under each model.
        settings: Overrides, each as key=value.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
        preset: A named set of settings. classic is the CTR method as first published.
    """
    context = load_context(workspace, preset, config, settings)
    repeats = context.settings.recsys.repeats
    lineup = Lineup.parse(models, scores or (), repeats)

    dataset = load_ratings(context, ratings)
    user = None if top is None else find_user(dataset, top)
    splits = [split_ratings(context, dataset, repeat) for repeat in range(repeats)]
    if export_split:
        export_parts(context, splits[0], export_split, ratings)
    brought = {
        name: [load_scores(context, splits[0], path)] for name, path in lineup.score_files.items()
    }

    with workers(context) as pool:
        fitted, stepped_aside = _fit(context, pool, lineup.models, splits)
        entrants = fitted | brought
        evaluations = _evaluate(context, pool, entrants)
    comparison = compare_models(context, splits[0], evaluations)
    report = write_recsys_report(context, comparison, ratings.name, stepped_aside)
    show_report(report)
    update_index(context)

    outcome = _outcome(comparison, report, stepped_aside)
    if user is not None:
        outcome["top"] = {
            name: list_top_items(context, first, user) for name, (first, *_) in entrants.items()
        }
    return outcome


def _fit(
    context: Context, pool: Workers, names: list[str], splits: list[Artifact]
) -> tuple[Repeats, dict[str, str]]:
    """The models that could be fitted on every split, and the others' reasons."""
    calls = [(context, split, name) for name in names for split in splits]
    fitted: Repeats = {}
    reasons = {}
    for (_, _, name), fit in zip(calls, pool.map("Models", fit_recommender, calls), strict=True):
        if isinstance(fit, str):
            reasons[name] = fit
        else:
            fitted.setdefault(name, []).append(fit)
    return {name: fits for name, fits in fitted.items() if name not in reasons}, reasons


def _evaluate(context: Context, pool: Workers, entrants: Repeats) -> Repeats:
    if not entrants:
        raise ClicklensError("Every model stepped aside, so none can be judged. Name others.")
    calls = [(context, model) for repeats in entrants.values() for model in repeats]
    evaluations = iter(pool.map("Evaluations", evaluate_model, calls))
    return {name: [next(evaluations) for _ in repeats] for name, repeats in entrants.items()}


def _outcome(comparison: Artifact, report: Artifact, reasons: Mapping[str, str]) -> dict[str, Any]:
    """The document that `clicklens recsys --json` prints."""
    figures = comparison.read_json("comparison.json")
    models = figures["models"].items()
    return {
        "conclusion": [callout["text"] for callout in report.read_json(SUMMARY)["verdict"]],
        "report": str(report.path / HTML),
        "split": figures["split"],
        "fit_seconds": {name: model["seconds"] for name, model in models if "seconds" in model},
        "coverage": {name: model["coverage"] for name, model in models},
        "stepped_aside": dict(reasons),
        **{key: figures[key] for key in ("results", "cold_results", "differences")},
    }
