"""Job ads as the model sees them: tokenised texts beside their attributes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import Ints, blocks, in_threads
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import Field, cut, read
from clicklens.ctr.text.words import Text

ATTRIBUTES = ("job_id", "industry", "state", "employer", "posted_at", "bid", "extras")
LEAST_EMPLOYERS = 5


@storable("job_texts", alias="Texts")
@dataclass(frozen=True)
class Texts:
    """The title and description of many jobs, and the titles as written."""

    written: pa.Table
    title: Field
    body: Field

    @classmethod
    def of(cls, table: pa.Table) -> "Texts":
        """Tokenise the `title` and `description` columns."""
        return cls.of_batches([table])

    @classmethod
    def of_batches(cls, tables: Iterable[pa.Table]) -> "Texts":
        """The same for a stream of tables, whose descriptions need not fit in memory together."""
        written = []
        titles: list[Text] = []
        bodies: list[Text] = []
        for table in tables:
            written.append(pa.table({"title": table["title"].cast(pa.string())}))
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


@storable("jobs", alias="Jobs")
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
        return replace(self, attributes=_take(self.attributes, rows), texts=self.texts.take(rows))

    def category(self, name: str) -> tuple[Ints, list[str]]:
        """Each job's value of a column as a number (-1 for none), and the values in order.

        Spellings that differ only in case are one value.
        """
        column = self.column(name).cast(pa.string())
        spellings = pc.unique(column).drop_null().sort()
        folded = pc.utf8_lower(spellings).dictionary_encode().indices.to_numpy()
        _, firsts = np.unique(folded, return_index=True)
        found = pc.index_in(column, spellings).fill_null(-1).to_numpy()
        return np.append(folded, np.int32(-1))[found], spellings.take(firsts).to_pylist()

    def column(self, name: str) -> pa.ChunkedArray:
        """An attribute, or a further column of the jobs file. All null if there is none such."""
        if name in self.attributes.column_names:
            return self.attributes[name]
        if "extras" in self.attributes.column_names:
            extras = self.attributes["extras"].combine_chunks()
            for header in pc.unique(extras.keys).to_pylist():
                if _normalised(header) == _normalised(name):
                    return pa.chunked_array([pc.map_lookup(extras, header, "first")])
        return pa.chunked_array([pa.nulls(len(self), pa.string())])

    def employer_groups(self) -> Ints:
        """A number that an employer's jobs share. A job without an employer gets its own."""
        numbers, employers = self.category("employer")
        alone = len(employers) + np.cumsum(numbers < 0) - 1
        return np.where(numbers < 0, alone, numbers)

    def related_groups(self) -> Ints:
        """Employer groups, unless there are too few employers for one to be held out."""
        has_few = len(self.category("employer")[1]) < LEAST_EMPLOYERS
        return np.arange(len(self)) if has_few else self.employer_groups()


def attributes_of(table: pa.Table) -> pa.Table:
    return table.select([name for name in ATTRIBUTES if name in table.column_names])


def _joined(parts: list[Text]) -> Text:
    """Join the parts and empty the list: at a million jobs they take hundreds of megabytes."""
    joined = Text.concatenate(parts)
    parts.clear()
    return joined


def _take(table: pa.Table, rows: Ints | slice) -> pa.Table:
    return table[rows] if isinstance(rows, slice) else table.take(rows)


def _normalised(header: str) -> str:
    return "".join(filter(str.isalnum, header.casefold()))
