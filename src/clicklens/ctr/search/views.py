"""Views as the search model takes them: which ad, for which query, when and in what context."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.text.tokeniser import words

MOST_WORDS = 32
"""A query's later words are not matched."""
MOST_VALUES, _LEAST_ROWS = 100, 20
"""Of `Labels.commonest`."""
_EPOCH = date(1970, 1, 1).toordinal()

A = TypeVar("A", bound=np.ndarray)


@dataclass(frozen=True)
class Labels:
    """A column of text with many repeats: row i is `values[codes[i]]`, and "" where it has none."""

    codes: Ints
    values: list[str]

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> "Labels":
        texts = pa.chunked_array(column if isinstance(column, pa.ChunkedArray) else [column])
        encoded = texts.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())

    @classmethod
    def one(cls, value: str | None) -> "Labels":
        return cls(np.zeros(1, np.int32), [value or ""])

    def take(self, rows: Ints | slice) -> "Labels":
        """The same rows, without the values that none of them has."""
        used, codes = np.unique(_take(self.codes, rows), return_inverse=True)
        return Labels(codes, [self.values[code] for code in used])

    def commonest(self) -> list[str]:
        """In the order of the alphabet."""
        counts = np.bincount(self.codes, minlength=len(self.values)) * list(map(bool, self.values))
        first = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        return sorted(self.values[code] for code in first if counts[code] >= _LEAST_ROWS)


@dataclass(frozen=True)
class Views:
    """One row for each entry of `ad`. Any other column may have one entry, for every row."""

    ad: Ints
    """Row numbers in the prepared ads."""
    day: Ints
    """Ordinals, as `date.toordinal` gives them."""
    position: Ints
    """From 1; 0 where it is not given."""
    query: Labels
    context: Mapping[str, Labels] = field(default_factory=dict)

    @classmethod
    def of_search(
        cls, ad: Ints, query: str | None, day: date, context: Mapping[str, str | None]
    ) -> "Views":
        """Ads that are candidates for one search, and have no position yet."""
        labels = {name: Labels.one(value) for name, value in context.items()}
        return cls(ad, np.array([day.toordinal()]), np.zeros(1, int), Labels.one(query), labels)

    @classmethod
    def of_table(cls, table: pa.Table, ad: Ints, context_columns: list[str]) -> "Views":
        """From a table with `day`, and any of `position`, `query` and the context.

        The context is either a column for each name, or a map in the column `context`.
        """
        names = table.column_names
        position = table["position"].fill_null(0).to_numpy() if "position" in names else [0]
        query = Labels.of(table["query"]) if "query" in names else Labels.one(None)
        context = {}
        for name in context_columns:
            if name in names and not pa.types.is_map(table[name].type):
                context[name] = Labels.of(table[name])
            elif "context" in names:
                context[name] = Labels.of(pc.map_lookup(table["context"], name, "first"))
        day = ordinals(table["day"]).astype(np.int32)
        return cls(ad, day, np.asarray(position, np.int64), query, context)

    def __len__(self) -> int:
        return len(self.ad)

    def of_shown(self, jobs: Jobs) -> tuple[Jobs, "Views"]:
        """Only the jobs that have a view, and the same views as rows of those."""
        shown, rows = np.unique(self.ad, return_inverse=True)
        return jobs.take(shown), replace(self, ad=rows)

    def words(self) -> list[str]:
        """The distinct words of the queries."""
        return sorted({word for query in self.query.values for word in query_words(query)})

    def take(self, rows: Ints | slice) -> "Views":
        context = {name: labels.take(rows) for name, labels in self.context.items()}
        day, position = _take(self.day, rows), _take(self.position, rows)
        return Views(self.ad[rows], day, position, self.query.take(rows), context)


@dataclass(frozen=True)
class LoggedViews:
    """Rows of the logs, each with its numbers of views and of clicks.

    In a sample of the rows, a row's `shown` also stands for the rows that were left out.
    """

    views: Views
    shown: Floats
    clicks: Floats
    is_sample: bool = False
    applications: Floats | None = None
    """Those that the clicks have led to so far. NaN for a day before they were first logged."""

    def __len__(self) -> int:
        return len(self.views)

    def take(self, rows: Ints) -> "LoggedViews":
        applications = None if self.applications is None else self.applications[rows]
        counts = self.shown[rows], self.clicks[rows]
        return LoggedViews(self.views.take(rows), *counts, self.is_sample, applications)

    @property
    def clicked_rows(self) -> Ints:
        """The rows with a click that could have led to a logged application."""
        assert self.applications is not None
        return np.flatnonzero((self.clicks > 0) & ~np.isnan(self.applications))

    def of_clicks(self) -> "LoggedViews":
        """The second step as if it were the first: the clicks as views, applications as clicks."""
        assert self.applications is not None
        rows = self.clicked_rows
        views = replace(self.views.take(rows), position=np.zeros(1, int))
        return LoggedViews(views, self.clicks[rows], self.applications[rows])


@lru_cache(maxsize=2**15)
def query_words(query: str) -> list[str]:
    return list(dict.fromkeys(words(query)))[:MOST_WORDS]


def ordinals(days: pa.ChunkedArray) -> Floats:
    """Dates as ordinals, and NaN for a null."""
    since_epoch: Floats = days.cast(pa.date32()).cast(pa.int32()).to_numpy().astype(float)
    return since_epoch + _EPOCH


def _take(column: A, rows: Ints | slice) -> A:
    return column if len(column) == 1 else column[rows]  # type: ignore[return-value]
