"""From the rows of the user's files to one data set: a given split, thresholds and the k-core."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.errors import ClicklensError
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.matrix import Integers
from clicklens.settings.recsys import RatingFilterSettings


def assemble(
    files: Mapping[SplitPart, pa.Table],
    candidates: pa.Table | None,
    titles: Mapping[str, str],
    limits: RatingFilterSettings,
) -> tuple[Dataset, list[str]]:
    """The data set, and notes on what was left out. With TRAIN alone, no split is given."""
    notes: list[str] = []
    tables = _of_one_kind(_from_threshold(files, limits.min_rating, notes), notes)
    rows = _joined(tables, notes) if len(tables) > 1 else tables[SplitPart.TRAIN]
    dataset = Dataset.from_rows(_core(rows, limits, notes), titles, candidates)
    if candidates is not None and (unused := len(candidates) - len(dataset.listed or ())):
        if unused == len(candidates):
            raise ClicklensError(
                "No candidate is an unrated item of a user in the ratings. "
                "Do the files spell their ids alike?"
            )
        notes.append(
            f"{unused:,} candidates add nothing: their user is unknown, or has rated the item. "
            "A user's test items are always ranked, and their training items never."
        )
    return dataset, notes


def _from_threshold(
    files: Mapping[SplitPart, pa.Table], lowest: float | None, notes: list[str]
) -> Mapping[SplitPart, pa.Table]:
    if lowest is None:
        return files
    rated = {part: rows for part, rows in files.items() if "rating" in rows.column_names}
    kept = {part: rows.filter(pc.field("rating") >= lowest) for part, rows in rated.items()}
    if not kept or not all(map(len, kept.values())):
        raise ClicklensError(f"No rating reaches recsys.filter.min_rating ({lowest:g}).")
    dropped = sum(map(len, rated.values())) - sum(map(len, kept.values()))
    notes.append(
        f"Ratings from {lowest:g} up count as one interaction each; {dropped:,} are below that."
    )
    return {**files, **{part: _as_interactions(rows) for part, rows in kept.items()}}


def _of_one_kind(
    files: Mapping[SplitPart, pa.Table], notes: list[str]
) -> Mapping[SplitPart, pa.Table]:
    rated = [part for part, rows in files.items() if "rating" in rows.column_names]
    if len(rated) in (0, len(files)):
        return files
    notes.append("Not every file has ratings, so each rating counts as one interaction.")
    return {**files, **{part: _as_interactions(files[part]) for part in rated}}


def _as_interactions(rows: pa.Table) -> pa.Table:
    place = rows.column_names.index("rating")
    return rows.set_column(place, "count", pa.array(np.ones(len(rows))))


def _joined(files: Mapping[SplitPart, pa.Table], notes: list[str]) -> pa.Table:
    """One row to a pair. A pair that a model may learn from is never tested.

    Published training files often contain the validation pairs, so validation comes first.
    """
    order = [p for p in (SplitPart.VALIDATION, SplitPart.TRAIN, SplitPart.TEST) if p in files]
    rows = pa.concat_tables(files[part] for part in order)
    parts = np.repeat(np.array(order, np.uint8), [len(files[part]) for part in order])
    users, items = _codes(rows["user"]), _codes(rows["item"])
    first = np.unique(users * (items.max() + 1) + items, return_index=True)[1]
    kept = np.bincount(parts[first], minlength=len(SplitPart))
    if not kept[SplitPart.TEST]:
        raise ClicklensError("Every test pair is also a training pair. Give a held-out test file.")
    if not kept[SplitPart.TRAIN]:
        raise ClicklensError("Every training pair is also a validation pair. Give a held-out one.")
    if leaked := len(files[SplitPart.TEST]) - kept[SplitPart.TEST]:
        notes.append(f"{leaked:,} test pairs are also training pairs, and are not tested.")
    return rows.append_column("part", pa.array(parts)).take(first)


def _core(rows: pa.Table, limits: RatingFilterSettings, notes: list[str]) -> pa.Table:
    """Dropping a user may leave an item with too few ratings, so repeat until none does."""
    if limits.min_per_user == limits.min_per_item == 1:
        return rows
    users, items, kept = _codes(rows["user"]), _codes(rows["item"]), np.arange(len(rows))
    while len(kept):
        has_enough = np.bincount(users)[users] >= limits.min_per_user
        has_enough &= np.bincount(items)[items] >= limits.min_per_item
        if has_enough.all():
            notes.append(f"recsys.filter keeps {len(kept):,} of {len(rows):,} ratings.")
            return rows.take(kept)
        users, items, kept = users[has_enough], items[has_enough], kept[has_enough]
    raise ClicklensError(
        f"No ratings are left when each user needs {limits.min_per_user} and each item "
        f"{limits.min_per_item}. Lower recsys.filter.min_per_user or min_per_item."
    )


def _codes(ids: pa.ChunkedArray) -> Integers:
    return np.asarray(pc.index_in(ids, pc.unique(ids)), np.int64)
