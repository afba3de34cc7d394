"""The recommender evaluation: load, split, fit, evaluate, compare, report."""

from pathlib import Path
from typing import Any, Literal

from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.workers import workers
from clicklens.recsys.lineup import Lineup
from clicklens.tasks.index import show_report, show_top_items
from clicklens.tasks.recsys.ratings import export_parts, find_user, load_ratings, split_ratings
from clicklens.tasks.recsys.recommenders import (
    evaluate_model,
    fit_recommender,
    list_top_items,
    load_scores,
    sort_out,
)
from clicklens.tasks.recsys.study import compare_models, summarise, write_recsys_report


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
        export_parts(splits[0], export_split, ratings)
    files = [load_scores(context, splits[0], *entry) for entry in lineup.score_files.items()]

    with workers(context) as pool:
        calls = [(context, split, name) for name in lineup.models for split in splits]
        entrants, stepped_aside = sort_out([*pool.map("Models", fit_recommender, calls), *files])
        evaluations = pool.map("Evaluations", evaluate_model, [(context, e) for e in entrants])

    comparison = compare_models(context, splits, evaluations)
    report = write_recsys_report(context, comparison, ratings.name, stepped_aside)
    show_report(report)
    lists = None if user is None else list_top_items(entrants, splits[0], user)
    if lists:
        show_top_items(str(top), lists)
    return summarise(comparison, report, stepped_aside, lists).as_dict()
