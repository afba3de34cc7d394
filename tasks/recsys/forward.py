"""Judge the board's own lists beside the recommenders. No model has seen the test days."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from clicklens.console import note
from clicklens.context import Context
from clicklens.ctr.data.jobs import Jobs
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.runs import obstacle_to_training
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.steps import settings_of
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.recsys.forward import OURS, NextClicks
from clicklens.recsys.results import Forward
from clicklens.serving.lists import Lists
from clicklens.serving.loading import open_ranker
from clicklens.sql import query
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import train_candidate
from clicklens.tasks.recsys.ratings import first_test_day
from clicklens.tasks.recsys.stored import FittedModel
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


def judge_forward(context: Context, fits: Sequence[FittedModel]) -> Artifact | None:
    """The `Forward`, if the split is one of the board's days."""
    if not (day := first_test_day(fits[0].split.ratings)):
        return None
    note(f"Training the click models on the days before {day}, unless a run has done so.")
    with context.workspace.lock():  # so that no ingest changes the days meanwhile
        try:
            return judge_lists(context, fits, _train_before(context, day), day)
        except ClicklensError as error:
            unjudged = Forward(first_day=day, reason=str(error))
            return context.artifacts.produce(
                Recipe("forward", 1, {}, unjudged.model_dump()), unjudged.write
            )


def _train_before(context: Context, day: date) -> ModelAndWindow:
    """As a night's run would. The model does not go before the gate."""
    warehouse = Warehouse.open(context)
    window = prepare_window(context, WindowBounds.of(warehouse, day - timedelta(1)))
    if obstacle := obstacle_to_training(warehouse, window):
        raise ClicklensError(obstacle.explain(window.bounds.day))
    return ModelAndWindow(train_candidate(context, window).model, window.features, window.bounds)


@step
def judge_lists(
    context: Context, fits: Sequence[FittedModel], trained: ModelAndWindow, day: date
) -> Artifact:
    length, split = context.settings.recsys.list_length, fits[0].split
    with Warehouse.open(context).window(day, 1) as connection:
        posted = connection.sql(query("ctr/posted_jobs")).to_arrow_table()

    def write(folder: Path) -> None:
        ours = _with_new_jobs(context, open_ranker(context, trained).lists, posted)
        open_ids = ours.open_ads.job_ids(ours.given)
        clicks = NextClicks.of(split.load(), open_ids, length, split.seed)
        forward = Forward(first_day=day, length=length, open_jobs=len(open_ids))
        if len(clicks.users):
            ids = list(clicks.user_ids)
            rows = [
                {"user": ids[ad["user"]], "rank": ad["rank"], "item": ad["job_id"]}
                for part in ours.of_users(ids, length, ["job_id"])
                for ad in part.to_pylist()
            ]
            schema = pa.schema({"user": pa.string(), "rank": pa.int64(), "item": pa.string()})
            lists = {fit.name: clicks.lists_of(fit.scorer()) for fit in fits}
            figures = clicks.figures({OURS: pa.Table.from_pylist(rows, schema), **lists})
            forward.model_copy(update={"figures": figures}).write(folder)
        else:
            reason = "No user clicked a job that was open on the first test day."
            forward.model_copy(update={"reason": reason}).write(folder)

    inputs = {f"fit of {fit.name}": fit.artifact for fit in fits}
    inputs |= {"model": trained.model, "features": trained.features}
    changes = Warehouse.open(context).job_changes_until(day)
    options = {"length": length, "ranker": CODE_VERSIONS["ranker"], "jobs": changes}
    recipe = Recipe("forward", 1, inputs, options | settings_of("ranker", context.settings))
    return context.artifacts.produce(recipe, write)


def _with_new_jobs(context: Context, lists: Lists, posted: pa.Table) -> Lists:
    index = lists.index
    for one in index.select(posted["job_id"].to_pylist(), None):
        if one.ads is index.unknown:
            jobs = Jobs.of(posted.take(one.places), context.workspace.cache)
            return replace(lists, given=index.rate(jobs, np.ones(len(jobs), bool)))
    return lists
