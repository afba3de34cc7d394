"""What an evaluation hands out beside its report: the split, and users' best items."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from clicklens.atomic import replacing
from clicklens.console import note
from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.reading import ratings_files
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.lists import Choice, top_lists
from clicklens.recsys.matrix import Integers
from clicklens.recsys.model_list import ModelList, RatingFiles
from clicklens.recsys.models import MODELS
from clicklens.recsys.own_model import OwnModel
from clicklens.recsys.results import ListedItem
from clicklens.recsys.scorer import Scorer
from clicklens.report.csv_export import write_csv
from clicklens.serving.refitting import choice_of, refitted
from clicklens.tasks.recsys.stored import FittedModel, StoredSplit
from clicklens.tasks.step import step


@step
def export_parts(stored: StoredSplit, folder: Path, files: RatingFiles | None) -> None:
    """Write train.csv, validation.csv, test.csv and any candidates.csv, under the given ids."""
    split = stored.load()
    tables = {part.name.lower(): split.dataset.rows(split.parts == part) for part in SplitPart}
    if split.listed is not None:
        users = split.dataset.users["user"].take(split.listed.users)
        items = split.dataset.items["item"].take(split.listed.items)
        tables["candidates"] = pa.table({"user": users, "item": items})
    _write(folder, list(tables), tables.values(), _paths_of(files))


@step
def export_top_lists(
    context: Context,
    fitted_models: Sequence[FittedModel],
    folder: Path,
    files: RatingFiles | None,
    model_list: ModelList,
) -> None:
    """Write MODEL.csv for each model, with every user's best items."""
    choice = choice_of(context, fitted_models[0].split.ratings)
    everybody = np.arange(len(choice.dataset.users))
    names = [re.sub(r"[^\w.+ -]", "-", fitted_model.name) for fitted_model in fitted_models]
    tables = (_lists(context, fitted_model, choice, everybody) for fitted_model in fitted_models)
    _write(folder, names, tables, [*_paths_of(files), *model_list.score_files.values()])


@step
def list_top_items(
    context: Context, fitted_models: Sequence[FittedModel], user: int
) -> dict[str, list[ListedItem]]:
    """One user's best items under each model."""
    choice = choice_of(context, fitted_models[0].split.ratings)
    tables = {one.name: _lists(context, one, choice, np.array([user])) for one in fitted_models}
    return {
        name: [ListedItem(**row) for row in table.select(["item", "title", "score"]).to_pylist()]
        for name, table in tables.items()
    }


def _lists(context: Context, judged: FittedModel, choice: Choice, users: Integers) -> pa.Table:
    """By a model that has learned from all the ratings. A file of scores stays as it is."""
    scorer: Scorer
    if judged.own_model:
        scorer = OwnModel.train(judged.name, choice.rated, judged.split.seed)[0]
    elif judged.name in MODELS:
        scorer = refitted(context.artifacts, judged.name, judged.artifact, choice.dataset)
    else:
        scorer = judged.scorer()
    return top_lists(scorer, choice, users, context.settings.recsys.list_length)


def _paths_of(files: RatingFiles | None) -> list[Path]:
    return (
        [file for path in files.by_role.values() for file in ratings_files(path)] if files else []
    )


def _write(folder: Path, names: list[str], tables: Iterable[pa.Table], inputs: list[Path]) -> None:
    paths = [folder / f"{name}.csv" for name in names]
    if clashes := {path.resolve() for path in paths} & {path.resolve() for path in inputs}:
        raise UsageError(
            f"Exporting to {folder} would overwrite {min(clashes)}. Name another folder."
        )
    for path, table in zip(paths, tables, strict=True):
        with replacing(path) as draft:
            write_csv(table, draft)
    note(f"Wrote {', '.join(path.name for path in paths)} to {folder}")
