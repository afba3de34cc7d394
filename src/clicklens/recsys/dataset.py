"""A file's ratings under numbered users and items, with the ids and titles that they stand for.

Rows are sorted by id, so a split depends on the ratings alone, and not on the order of the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.documents import StoredFiles
from clicklens.errors import ClicklensError
from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix
from clicklens.recsys.results import RatingsSummary

_TABLES = ("ratings", "users", "items", "candidates")


@dataclass(frozen=True)
class Scale:
    """How ratings become stars. Those within 0 to 10 are kept; others are mapped onto 1 to 5.

    A count cannot be negative, and a gain of 2^rating makes no sense of a rating of 100.
    Counts of use become log₂(1 + count), so that a few large ones do not flatten the rest.
    """

    lowest: float
    highest: float
    is_implicit: bool = False

    @property
    def is_mapped(self) -> bool:
        return not self.is_implicit and not (self.lowest >= 0 and 1 <= self.highest <= 10)

    @property
    def star(self) -> float:
        """One star, in the units of the file."""
        return ((self.highest - self.lowest) / 4 or 1) if self.is_mapped else 1

    @property
    def notes(self) -> list[str]:
        mapped = (
            f"The ratings run from {self.lowest:g} to {self.highest:g}. The models and NDCG see "
            "them as 1 to 5 stars; RMSE is in the file's units. If they count uses, set "
            "recsys.feedback=implicit."
        )
        return [mapped] if self.is_mapped else []

    def to_stars(self, ratings: Floats) -> Floats:
        if self.is_implicit:
            return np.log2(1 + ratings)
        return 1 + (ratings - self.lowest) / self.star if self.is_mapped else ratings


@dataclass(frozen=True)
class Dataset:
    ratings: pa.Table
    """user and item (row numbers of the tables below), timestamp, and `value`.

    If the split is given, also each rating's `part`.
    """
    users: pa.Table
    items: pa.Table
    candidates: pa.Table | None = None
    """user and item, numbered alike: the pairs that a protocol lists."""

    @classmethod
    def from_rows(
        cls, rows: pa.Table, titles: Mapping[str, str], candidates: pa.Table | None = None
    ) -> "Dataset":
        """`rows` has one row to a pair. An item that only `candidates` has joins the catalogue."""
        user_ids, item_ids = _sorted_ids(rows["user"]), _sorted_ids(rows["item"])
        if candidates is not None:
            candidates = candidates.filter(pc.is_in(candidates["user"], user_ids))
            listed = _sorted_ids(candidates["item"])
            item_ids = _sorted_ids(pa.chunked_array([item_ids, listed]))

        def numbered(pairs: pa.Table) -> pa.Table:
            users, items = _numbers(pairs["user"], user_ids), _numbers(pairs["item"], item_ids)
            others = {name: pairs[name] for name in pairs.column_names}
            table = pa.table(others | {"user": users, "item": items})
            return table.take(np.argsort(users.astype(np.int64) * len(item_ids) + items))

        item_titles = pa.array([titles.get(item) for item in item_ids.to_pylist()], pa.string())
        return cls(
            numbered(rows),
            pa.table({"user": user_ids}),
            pa.table({"item": item_ids, "title": item_titles}),
            None if candidates is None else numbered(candidates.select(["user", "item"])),
        )

    @classmethod
    def load(cls, stored: StoredFiles) -> "Dataset":
        names = _TABLES if RatingsSummary.read(stored).has_candidates else _TABLES[:-1]
        return cls(*(pq.read_table(stored.file(f"{name}.parquet")) for name in names))

    def save(self, folder: Path, notes: Sequence[str], reading: dict[str, Any]) -> None:
        for name in _TABLES:
            if (table := getattr(self, name)) is not None:
                pq.write_table(table, folder / f"{name}.parquet")
        RatingsSummary(
            ratings=len(self.ratings),
            users=len(self.users),
            items=len(self.items),
            lowest=self.scale.lowest,
            highest=self.scale.highest,
            notes=[*notes, *self.scale.notes],
            reading=reading,
            is_implicit=self.scale.is_implicit,
            has_candidates=self.candidates is not None,
        ).write(folder)

    @property
    def value(self) -> str:
        """The column beside user and item: `rating`, or `count` for implicit feedback."""
        return "count" if "count" in self.ratings.column_names else "rating"

    @property
    def is_split(self) -> bool:
        return "part" in self.ratings.column_names

    @cached_property
    def scale(self) -> Scale:
        extremes = pc.min_max(self.ratings[self.value]).as_py()
        return Scale(extremes["min"], extremes["max"], is_implicit=self.value == "count")

    @cached_property
    def matrix(self) -> RatingMatrix:
        users, items, values = (self.ratings[n].to_numpy() for n in ("user", "item", self.value))
        stars, shape = self.scale.to_stars(values), (len(self.users), len(self.items))
        is_implicit = self.scale.is_implicit
        per_star = 1 if is_implicit or np.array_equal(stars, np.rint(stars)) else 2
        return RatingMatrix(users, items, stars, shape, float(stars.max()), per_star, is_implicit)

    @cached_property
    def listed(self) -> RatingMatrix | None:
        """The candidates that their user has not rated."""
        if self.candidates is None:
            return None
        users, items = (self.candidates[name].to_numpy() for name in ("user", "item"))
        return RatingMatrix.of_pairs(users, items, self.matrix.shape).without(self.matrix)

    def user_number(self, user: str) -> int:
        number = int(self.user_numbers(pa.array([user]))[0])
        if number < 0:
            examples = ", ".join(self.users["user"][:3].to_pylist())
            raise ClicklensError(
                f"The ratings have no user {user!r}. Their ids look like {examples}."
            )
        return number

    def user_numbers(self, ids: pa.Array) -> Integers:
        """-1 for an unknown id."""
        return _numbers(ids, self.users["user"])

    def item_numbers(self, ids: pa.Array) -> Integers:
        return _numbers(ids, self.items["item"])

    def rows(self, keep: Mask) -> pa.Table:
        """Some of the ratings, under the file's own ids."""
        kept = self.ratings.filter(keep)
        columns = {
            "user": self.users["user"].take(kept["user"]),
            "item": self.items["item"].take(kept["item"]),
            self.value: kept[self.value],
        }
        is_timed = self.ratings["timestamp"].null_count < len(self.ratings)
        return pa.table(columns | ({"timestamp": kept["timestamp"]} if is_timed else {}))


def _sorted_ids(column: pa.ChunkedArray) -> pa.Array:
    """Sort by length and then by text, which puts numeric ids in their natural order."""
    ids = pc.unique(column).cast(pa.string())
    keys = pa.table({"length": pc.utf8_length(ids), "id": ids})
    return ids.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))


def _numbers(ids: pa.Array, known: pa.Array) -> Integers:
    return np.asarray(pc.index_in(ids, known).fill_null(-1))
