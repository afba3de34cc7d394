"""From files of ratings, or the board's clicks, to a stored split."""

import hashlib
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from clicklens.atomic import checksum
from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.upkeep.forgetting import FIRST_DAY, WITH_USER_IDS
from clicklens.reading import ratings_files, read_pairs, read_ratings
from clicklens.recsys.assembly import assemble
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.model_list import RatingFiles
from clicklens.recsys.results import RatingsSummary
from clicklens.recsys.splits import RatingSplit
from clicklens.sql import query
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.stored import StoredSplit
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse

_FIRST_TEST_DAY = "first_test_day"


@step
def load_ratings(context: Context, files: RatingFiles) -> Artifact:
    """Read the files, and store their ratings, users and items."""
    settings, recsys = context.settings, context.settings.recsys

    def write(folder: Path) -> None:
        train = read_ratings(files.train, settings)
        reads = {SplitPart.TRAIN: train}
        for part, path in (SplitPart.VALIDATION, files.validation), (SplitPart.TEST, files.test):
            if path:
                reads[part] = read_ratings(path, settings, like=train)
        listed = read_pairs(files.candidates, settings) if files.candidates else None
        rows = {part: read.rows for part, read in reads.items()}
        dataset, notes = assemble(rows, listed and listed.rows, train.titles, recsys.filter)
        reports = {
            f"{p.name.title()} file: " if p else "": read.report for p, read in reads.items()
        }
        reports |= {"Candidates: ": listed.report} if listed else {}
        read_notes = [name + note for name, report in reports.items() for note in report.notes]
        dataset.save(folder, [*read_notes, *notes], train.report.model_dump(mode="json"))

    inputs = {
        f"{role} {number}": checksum(file)
        for role, path in files.by_role.items()
        for number, file in enumerate(ratings_files(path), start=1)
    }
    options = {"feedback": recsys.feedback, "filter": recsys.filter.model_dump()}
    recipe = Recipe("ratings", 2, inputs, {**settings.reading_options(), **options})
    return _with_warnings(context.artifacts.produce(recipe, write), files.train.name)


@step
def load_clicks(context: Context) -> Artifact:
    """Store who clicked which job how often, as implicit feedback. The last days are the test."""
    settings, warehouse = context.settings, Warehouse.open(context)
    limits, days = settings.recsys.filter, sorted({*warehouse.days()} - {*warehouse.stray_days()})
    tested = min(settings.recsys.test_days, len(days) // 2)
    rows = _clicked_jobs(warehouse, day := days[-tested] if tested else None)
    train, test = (rows.filter(pc.field("is_tested") == one) for one in (False, True))
    if day and not pc.any(pc.is_in(test["user"], train["user"])).as_py():
        warn(f"No user has clicks both before {day} and later, so recsys.split decides the test.")
        rows = train = _clicked_jobs(warehouse, day := None)
    if not len(rows):
        raise ClicklensError(
            "The warehouse has no click with a user id. Load logs that have a user_id column "
            "with `clicklens ingest`."
        )

    def write(folder: Path) -> None:
        titles = dict(zip(rows["item"].to_pylist(), rows["title"].to_pylist(), strict=True))
        parts = {SplitPart.TRAIN: train} | ({SplitPart.TEST: test} if day else {})
        pairs = {part: own.drop_columns(["title", "is_tested"]) for part, own in parts.items()}
        dataset, notes = assemble(pairs, None, titles, limits)
        dataset.save(folder, notes, {})

    digest = hashlib.sha256(rows.to_pandas().to_csv(index=False).encode()).hexdigest()
    first = min({*warehouse.days()} - warehouse.catalog.expired_days(), default=date.min)
    options = limits.model_dump() | {FIRST_DAY: first, _FIRST_TEST_DAY: day}
    recipe = Recipe(WITH_USER_IDS, 2, {"rows": digest}, options)
    return _with_warnings(context.artifacts.produce(recipe, write), "Clicks")


def first_test_day(ratings: Artifact) -> date | None:
    """None unless these are the board's clicks, split by their days."""
    day = ratings.manifest["settings"].get(_FIRST_TEST_DAY)
    return date.fromisoformat(day) if day else None


def _clicked_jobs(warehouse: Warehouse, first_tested: date | None) -> pa.Table:
    shared_ids = list(warehouse.context.settings.floods.shared_ids)
    with warehouse.relations() as connection:
        connection.execute("set variable shared_ids = $ids", {"ids": shared_ids})
        connection.execute(query("warehouse/is_shared"))
        values = {"first_test_day": first_tested or date.max}
        return connection.sql(query("warehouse/clicked_jobs"), params=values).to_arrow_table()


@step
def find_user(ratings: Artifact, user: str) -> int:
    try:
        return Dataset.load(ratings).user_number(user)
    except ClicklensError:
        if ratings.kind != WITH_USER_IDS:
            raise
    # Prefect stores a failure's message, so this one names none of the board's users.
    raise ClicklensError("The user in --top has no click, or fewer than recsys.filter asks for.")


@step
def split_ratings(context: Context, ratings: Artifact, repeat: int) -> StoredSplit:
    """Assign each rating to training, validation or test."""
    settings, seed = context.settings.recsys, context.settings.seed + repeat

    def write(folder: Path) -> None:
        split = RatingSplit.draw(Dataset.load(ratings), settings.split, seed, settings.top_rating)
        split.save(folder, settings.split.method)

    options = {**settings.split.model_dump(), "top_rating": settings.top_rating}
    recipe = Recipe("split", 2, {"ratings": ratings}, options, seed)
    return StoredSplit(ratings, context.artifacts.produce(recipe, write), seed)


def _with_warnings(ratings: Artifact, source: str) -> Artifact:
    for text in RatingsSummary.read(ratings).notes:
        warn(f"{source}: {text}")
    return ratings
