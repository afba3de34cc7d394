"""Job ads as the model sees them: tokenised texts beside their attributes."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import BLOCK_ROWS, Ints, blocks, in_threads
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import Field, cut, read, tokenise
from clicklens.ctr.text.words import Keys, Text

ATTRIBUTES = ("job_id", "industry", "state", "employer", "posted_at", "bid", "extras")
LEAST_EMPLOYERS = 5

_computing = threading.RLock()


@storable("job_texts")
@dataclass(frozen=True)
class Texts:
    """The title and description of many jobs, and the titles as written."""

    written: pa.Table
    title: Field
    body: Field

    @classmethod
    def of(cls, table: pa.Table) -> "Texts":
        """Tokenise the `title` and `description` columns."""
        if len(table) > BLOCK_ROWS:
            return cls.of_batches([table])
        title, body = tokenise(table["title"]), tokenise(table["description"], has_markup=True)
        return cls(_written(table), title, body)

    @classmethod
    def of_batches(cls, tables: Iterable[pa.Table]) -> "Texts":
        """The same for a stream of tables, whose descriptions need not fit in memory together."""
        written = []
        titles: list[Text] = []
        bodies: list[Text] = []
        for table in tables:
            written.append(_written(table))
            parts = [table[rows] for rows in blocks(len(table))]
            titles += in_threads(lambda part: cut(part["title"]), parts)
            bodies += in_threads(lambda part: cut(part["description"], has_markup=True), parts)
        return cls(pa.concat_tables(written), read(_joined(titles)), read(_joined(bodies)))

    @classmethod
    def empty(cls) -> "Texts":
        """One row without text."""
        return cls.of(pa.table({"title": [None], "description": [None]}))

    @classmethod
    def concatenate(cls, parts: Sequence["Texts"]) -> "Texts":
        return cls(
            pa.concat_tables([part.written for part in parts]).combine_chunks(),
            Field.concatenate([part.title for part in parts]),
            Field.concatenate([part.body for part in parts]),
        )

    def take(self, rows: Ints | slice) -> "Texts":
        return Texts(_take(self.written, rows), self.title.take(rows), self.body.take(rows))


@storable("jobs")
@dataclass(frozen=True)
class Jobs:
    attributes: pa.Table
    texts: Texts
    cache: Path | None = field(default=None, metadata={"stored": False})
    """A folder in which slow features, such as embeddings, may cache their results."""

    @classmethod
    def of(cls, table: pa.Table, cache: Path | None = None) -> "Jobs":
        """From a table with `title`, `description` and any of `ATTRIBUTES`."""
        return cls(attributes_of(table), Texts.of(table), cache)

    def __len__(self) -> int:
        return len(self.texts.written)

    @property
    def ids(self) -> pa.ChunkedArray:
        return self.attributes["job_id"]

    @property
    def titles(self) -> pa.ChunkedArray:
        return self.texts.written["title"]

    def field(self, name: str) -> Field:
        return {"title": self.texts.title, "body": self.texts.body}[name]

    def take(self, rows: Ints | slice) -> "Jobs":
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self
        taken = replace(self, attributes=_take(self.attributes, rows), texts=self.texts.take(rows))
        taken._origin.append((self, rows))
        return taken

    def category(self, name: str) -> tuple[Ints, list[str]]:
        """Each job's value of a column as a number (-1 for none), and the values in order.

        Spellings that differ only in case are one value.
        """
        if name not in self._categories:
            self._categories[name] = _category(self.column(name))
        return self._categories[name]

    @cached_property
    def _categories(self) -> dict[str, tuple[Ints, list[str]]]:
        return {}

    @cached_property
    def _origin(self) -> list[tuple["Jobs", Ints | slice]]:
        """The jobs from which these were taken, if any, and at which rows."""
        return []

    @cached_property
    def _keys(self) -> dict[Callable[["Jobs"], Keys], Keys]:
        return {}

    def column(self, name: str) -> pa.ChunkedArray:
        """An attribute, or a further column of the jobs file. All null if there is none such."""
        if (place := self.attributes.schema.get_field_index(name)) >= 0:
            return self.attributes.column(place)
        for header in self.extra_headers:
            if plain_header(header) == plain_header(name):
                return pc.map_lookup(self.attributes["extras"], header, "first")
        return pa.chunked_array([pa.nulls(len(self), pa.string())])

    @cached_property
    def extra_headers(self) -> list[str]:
        """The headers of the further columns of the jobs file, sorted."""
        if "extras" not in self.attributes.column_names:
            return []
        return sorted(pc.unique(self.attributes["extras"].combine_chunks().keys).to_pylist())

    def employer_groups(self) -> Ints:
        """A number that an employer's jobs share. A job without an employer gets its own."""
        numbers, employers = self.category("employer")
        alone = len(employers) + np.cumsum(numbers < 0) - 1
        return np.where(numbers < 0, alone, numbers)

    def related_groups(self, *, by_title: bool = True) -> Ints:
        """A number shared by jobs whose click rates may be correlated: those of one employer.

        Jobs are grouped by title if they have no employer, or employers are too few to hold out.
        """
        numbers, employers = self.category("employer")
        has_few = len(employers) < LEAST_EMPLOYERS
        if not by_title:
            return np.arange(len(self)) if has_few else self.employer_groups()
        titles = self.texts.title.text.shared_keys
        titles = np.where(titles == 0, np.arange(len(self), dtype=np.uint64), titles)
        alike = np.unique(titles, return_inverse=True)[1]
        return alike if has_few else np.where(numbers < 0, len(employers) + alike, numbers)


def once_per_job(compute: Callable[[Jobs], Keys]) -> Callable[[Jobs], Keys]:
    """Cache a key that depends on the job alone. A subset of the jobs reuses the whole's keys."""

    @wraps(compute)
    def keys_of(jobs: Jobs) -> Keys:
        for whole, rows in jobs._origin:
            return keys_of(whole)[rows]
        with _computing:
            if compute not in jobs._keys:
                jobs._keys[compute] = compute(jobs)
            return jobs._keys[compute]

    return keys_of


def attributes_of(table: pa.Table) -> pa.Table:
    return table.select([name for name in ATTRIBUTES if name in table.column_names])


def _category(column: pa.ChunkedArray) -> tuple[Ints, list[str]]:
    texts = column.cast(pa.string())
    if len(texts) <= 100:  # for so few, Python is faster than a call to Arrow
        spellings, rows = texts.to_pylist(), slice(None)
    else:
        encoded = texts.combine_chunks().dictionary_encode(null_encoding="encode")
        spellings, rows = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    firsts: dict[str, str] = {}
    for spelling in sorted(one for one in spellings if one is not None):
        firsts.setdefault(spelling.lower(), spelling)
    numbers = {folded: number for number, folded in enumerate(firsts)}
    of_spelling = [-1 if one is None else numbers[one.lower()] for one in spellings]
    return np.array(of_spelling, np.int32)[rows], list(firsts.values())


def _written(table: pa.Table) -> pa.Table:
    return pa.table({"title": table["title"].cast(pa.string())})


def _joined(parts: list[Text]) -> Text:
    """Join the parts and empty the list: at a million jobs they take hundreds of megabytes."""
    joined = Text.concatenate(parts)
    parts.clear()
    return joined


def _take(table: pa.Table, rows: Ints | slice) -> pa.Table:
    return table[rows] if isinstance(rows, slice) else table.take(rows)


def plain_header(header: str) -> str:
    return "".join(filter(str.isalnum, header.casefold()))
