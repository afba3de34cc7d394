"""From a file of ratings to a stored split."""

from pathlib import Path

from clicklens.atomic import checksum, replacing
from clicklens.console import note, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError
from clicklens.reading import ratings_files, read_ratings
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.results import RatingsSummary
from clicklens.recsys.splits import RatingSplit, SplitPart
from clicklens.report.csv_export import write_csv
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.recsys.stored import StoredSplit
from clicklens.tasks.step import step


@step
def load_ratings(context: Context, path: Path) -> Artifact:
    """Read the file, and store its ratings, users and items."""
    if not path.exists():
        raise ClicklensError(
            f"{path} does not exist. Give a file of ratings, its folder or its zip."
        )

    def write(folder: Path) -> None:
        read = read_ratings(path, context.settings)
        dataset = Dataset.from_rows(read.rows, read.titles)
        dataset.save(folder)
        RatingsSummary(
            ratings=len(dataset.ratings),
            users=len(dataset.users),
            items=len(dataset.items),
            lowest=dataset.scale.lowest,
            highest=dataset.scale.highest,
            notes=[*read.report.notes, *dataset.scale.notes],
            reading=read.report.model_dump(mode="json"),
        ).write(folder)

    files = {f"file {n}": checksum(file) for n, file in enumerate(ratings_files(path), start=1)}
    recipe = Recipe("ratings", 1, files, context.settings.reading_options())
    ratings = context.artifacts.produce(recipe, write)
    for text in RatingsSummary.read(ratings).notes:
        warn(f"{path.name}: {text}")
    return ratings


@step
def find_user(ratings: Artifact, user: str) -> int:
    return Dataset.load(ratings).user_number(user)


@step
def split_ratings(context: Context, ratings: Artifact, repeat: int) -> StoredSplit:
    """Assign each rating to training, validation or test."""
    settings, seed = context.settings.recsys.split, context.settings.seed + repeat

    def write(folder: Path) -> None:
        split = RatingSplit.draw(Dataset.load(ratings), settings, seed)
        split.save(folder)
        split.summary(settings.method).write(folder)

    recipe = Recipe("split", 1, {"ratings": ratings}, settings.model_dump(), seed)
    return StoredSplit(ratings, context.artifacts.produce(recipe, write), seed)


@step
def export_parts(split: StoredSplit, folder: Path, source: Path) -> None:
    """Write train.csv, validation.csv and test.csv, under the ids of the `source` file."""
    paths = {part: folder / f"{part.name.lower()}.csv" for part in SplitPart}
    if {path.resolve() for path in paths.values()} & {f.resolve() for f in ratings_files(source)}:
        raise UsageError(f"Exporting to {folder} would overwrite {source}. Name another folder.")
    stored = split.load()
    for part, path in paths.items():
        with replacing(path) as draft:
            write_csv(stored.dataset.rows(stored.parts == part), draft)
    note(f"Wrote {', '.join(path.name for path in paths.values())} to {folder}")
