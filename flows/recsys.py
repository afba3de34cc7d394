"""The recommender evaluation: load, split, tune and fit, evaluate, compare, report."""

import sys
from pathlib import Path
from typing import Any, Literal

from prefect.runtime import flow_run

from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.workers import workers
from clicklens.recsys.model_list import ModelList, RatingFiles
from clicklens.recsys.models import MODELS
from clicklens.tasks.prefect_ui import show_report, show_top_items
from clicklens.tasks.recsys.exports import export_parts, export_top_lists, list_top_items
from clicklens.tasks.recsys.forward import judge_forward
from clicklens.tasks.recsys.ratings import find_user, load_clicks, load_ratings, split_ratings
from clicklens.tasks.recsys.recommenders import (
    announce_tuning,
    evaluate_model,
    fit_recommender,
    load_scores,
    split_skipped,
)
from clicklens.tasks.recsys.study import compare_models, summarise, write_recsys_report
from clicklens.tasks.run_log import log_result


def _run_name() -> str:
    ratings = flow_run.parameters.get("ratings")
    return f"recsys {Path(ratings).name if ratings else 'clicks'}"


@pipeline(_run_name)
def recsys(
    ratings: Path | None = None,
    test: Path | None = None,
    validation: Path | None = None,
    candidates: Path | None = None,
    clicks: bool = False,
    models: list[str] | None = None,
    own_models: list[str] | None = None,
    scores: list[str] | None = None,
    top: str | None = None,
    export_split: Path | None = None,
    export_lists: Path | None = None,
    preset: Literal["classic"] | None = None,
    settings: list[str] | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
) -> dict[str, Any]:
    """Compare recommenders on ratings, on implicit feedback, or on the board's own clicks.

    Args:
        ratings: A file of user, item and any rating, or a MovieLens folder or zip: its full path.
        test: The test ratings of a given split. `ratings` then holds its training ratings.
        validation: Its validation ratings. If empty, they are drawn from the training ratings.
        candidates: Pairs of user and item to rank beside each user's test items.
        clicks: Use the warehouse's own clicks, in place of a file.
        models: The models to fit. If empty: all.
        own_models: Your own models to fit too, each as module:Class.
        scores: Your own models' scores, each as NAME=FILE, a table of user, item and score.
        top: A user whose best items are listed under each model.
        export_split: A folder for train.csv, validation.csv and test.csv.
        export_lists: A folder for every user's best items, one file for each model.
        preset: Has no effect here.
        settings: Overrides, each as key=value.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
    """
    context = load_context(workspace, preset, config, settings)
    repeats = context.settings.recsys.repeats
    if own_models:
        sys.path.append(str(Path.cwd()))  # the user's own module may lie here
        models = [*(MODELS if models is None else models), *own_models]
    model_list = ModelList.parse(models, scores or (), repeats)
    files = RatingFiles.parse(ratings, test, validation, candidates, clicks)

    dataset = load_ratings(context, files) if files else load_clicks(context)
    user = None if top is None else find_user(dataset, top)
    splits = [split_ratings(context, dataset, repeat) for repeat in range(repeats)]
    if export_split:
        export_parts(splits[0], export_split, files)
    scored = [load_scores(context, splits[0], *entry) for entry in model_list.score_files.items()]

    announce_tuning(context, model_list)
    with workers(context) as pool:
        fits: list[Any] = []
        for names in model_list.stages:
            calls = [(context, split, name, tuple(fits)) for name in names for split in splits]
            fits += pool.in_turn("Models", fit_recommender, calls)
        fitted_models, stepped_aside = split_skipped(model_list, [*fits, *scored])
        evaluations = pool.in_turn(
            "Evaluations", evaluate_model, [(context, e) for e in fitted_models]
        )

    first = [fitted_model for fitted_model in fitted_models if fitted_model.split == splits[0]]
    comparison = compare_models(context, splits, evaluations, judge_forward(context, first))
    name = files.train.name if files else "the board's clicks"
    report = write_recsys_report(context, comparison, name, stepped_aside)
    show_report(report)
    if export_lists:
        export_top_lists(context, first, export_lists, files, model_list)
    lists = None if user is None else list_top_items(context, first, user)
    if lists:
        show_top_items(lists)
    outcome = summarise(comparison, report, stepped_aside, lists)
    log_result(*outcome.conclusion)
    return outcome.as_dict()
