"""A file's ratings under numbered users and items, with the ids and titles that they stand for.

Rows are sorted by id, so a split depends on the ratings alone, and not on the order of the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.documents import StoredFiles
from clicklens.errors import ClicklensError
from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix

_TABLES = ("ratings", "users", "items")


@dataclass(frozen=True)
class Scale:
    """How ratings become stars. Those within 0 to 10 are kept; others are mapped onto 1 to 5.

    A count cannot be negative, and a gain of 2^rating makes no sense of a rating of 100.
    """

    lowest: float
    highest: float

    @property
    def is_mapped(self) -> bool:
        return not (self.lowest >= 0 and 1 <= self.highest <= 10)

    @property
    def star(self) -> float:
        """One star, in the units of the file."""
        return ((self.highest - self.lowest) / 4 or 1) if self.is_mapped else 1

    @property
    def notes(self) -> list[str]:
        mapped = (
            f"The ratings run from {self.lowest:g} to {self.highest:g}. The models and NDCG see "
            "them as 1 to 5 stars; RMSE is in the file's units."
        )
        return [mapped] if self.is_mapped else []

    def to_stars(self, ratings: Floats) -> Floats:
        return 1 + (ratings - self.lowest) / self.star if self.is_mapped else ratings


@dataclass(frozen=True)
class Dataset:
    ratings: pa.Table
    """user and item (row numbers of the tables below), rating, timestamp."""
    users: pa.Table
    items: pa.Table

    @classmethod
    def from_rows(cls, rows: pa.Table, titles: Mapping[str, str]) -> "Dataset":
        """`rows` has user, item, rating and timestamp, one row to a pair."""
        user_ids, item_ids = _sorted_ids(rows["user"]), _sorted_ids(rows["item"])
        users, items = _numbers(rows["user"], user_ids), _numbers(rows["item"], item_ids)
        ratings = pa.table(
            {"user": users, "item": items, "rating": rows["rating"], "timestamp": rows["timestamp"]}
        )
        item_titles = pa.array([titles.get(item) for item in item_ids.to_pylist()], pa.string())
        return cls(
            ratings.take(np.argsort(users.astype(np.int64) * len(item_ids) + items)),
            pa.table({"user": user_ids}),
            pa.table({"item": item_ids, "title": item_titles}),
        )

    @classmethod
    def load(cls, stored: StoredFiles) -> "Dataset":
        return cls(*(pq.read_table(stored.file(f"{name}.parquet")) for name in _TABLES))

    def save(self, folder: Path) -> None:
        for name in _TABLES:
            pq.write_table(getattr(self, name), folder / f"{name}.parquet")

    @cached_property
    def scale(self) -> Scale:
        extremes = pc.min_max(self.ratings["rating"]).as_py()
        return Scale(extremes["min"], extremes["max"])

    @cached_property
    def matrix(self) -> RatingMatrix:
        users, items, ratings = (
            self.ratings[name].to_numpy() for name in ("user", "item", "rating")
        )
        stars, shape = self.scale.to_stars(ratings), (len(self.users), len(self.items))
        counts_per_star = 1 if np.array_equal(stars, np.rint(stars)) else 2
        return RatingMatrix(users, items, stars, shape, float(stars.max()), counts_per_star)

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
            "rating": kept["rating"],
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
