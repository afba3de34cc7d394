"""From a file of ratings to a stored split."""

from pathlib import Path

from clicklens.atomic import checksum, replacing, write_json
from clicklens.console import note, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError
from clicklens.reading import ratings_files, read_ratings
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.splits import Part, Split
from clicklens.report.csv_export import write_csv
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.step import step


@step
def load_ratings(context: Context, path: Path) -> Artifact:
    """The ratings, their users and items, and ratings.json: their sizes, and how they were read."""
    if not path.exists():
        raise ClicklensError(
            f"{path} does not exist. Give a file of ratings, its folder or its zip."
        )

    def write(folder: Path) -> None:
        read = read_ratings(path, context.settings)
        dataset = Dataset.from_rows(read.rows, read.titles)
        dataset.save(folder)
        reading = read.report.model_dump(mode="json")
        notes = [*read.report.notes, *dataset.scale.notes]
        write_json(
            folder / "ratings.json", dataset.describe() | {"notes": notes, "reading": reading}
        )

    files = {f"file {n}": checksum(file) for n, file in enumerate(ratings_files(path), start=1)}
    recipe = Recipe("ratings", 1, files, context.settings.reading_options())
    ratings = context.artifacts.produce(recipe, write)
    for text in ratings.read_json("ratings.json")["notes"]:
        warn(f"{path.name}: {text}")
    return ratings


@step
def find_user(ratings: Artifact, user: str) -> int:
    return Dataset.load(ratings).user_number(user)


@step
def split_ratings(context: Context, ratings: Artifact, repeat: int) -> Artifact:
    """The part that each rating belongs to, and split.json: the parts' sizes, and who is cold."""
    settings, seed = context.settings.recsys.split, context.settings.seed + repeat

    def write(folder: Path) -> None:
        split = Split.draw(Dataset.load(ratings), settings, seed)
        split.save(folder)
        write_json(folder / "split.json", {"method": settings.method} | split.describe())

    recipe = Recipe("split", 1, {"ratings": ratings}, settings.model_dump(), seed)
    return context.artifacts.produce(recipe, write)


@step
def export_parts(context: Context, split: Artifact, folder: Path, source: Path) -> None:
    """Write train.csv, validation.csv and test.csv, under the ids of the `source` file."""
    paths = {part: folder / f"{part.name.lower()}.csv" for part in Part}
    if {path.resolve() for path in paths.values()} & {f.resolve() for f in ratings_files(source)}:
        raise UsageError(f"Exporting to {folder} would overwrite {source}. Name another folder.")
    stored = open_split(context, split)
    for part, path in paths.items():
        with replacing(path) as draft:
            write_csv(stored.dataset.rows(stored.parts == part), draft)
    note(f"Wrote {', '.join(path.name for path in paths.values())} to {folder}")


def open_split(context: Context, split: Artifact) -> Split:
    return Split.load(Dataset.load(context.artifacts.input_of(split, "ratings")), split)
