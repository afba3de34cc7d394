"""Two files that are compared, and what can come of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from clicklens.settings.warehouse import Overlap
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import Conflict, DayRows, LoadedFile

Both = tuple[tuple[int, DayRows], tuple[int, DayRows]]
"""The load order and the rows of one day, for the earlier file and for the later."""


class Side(NamedTuple):
    order: int
    file: LoadedFile


@dataclass(frozen=True)
class Pair:
    earlier: Side
    later: Side
    is_overwrite: bool
    """The later took the earlier's path, and the earlier was not kept under another name."""

    @classmethod
    def of(cls, catalog: Catalog, *orders: int) -> "Pair":
        sides = (Side(order, catalog.files[order]) for order in orders)
        one, other = sorted(sides, key=lambda side: (side.file.recency, side.order))
        # An older file can be moved over a newer one, and is then the later of the two.
        is_reversed = other.order in one.file.overwrote and one.order not in other.file.overwrote
        earlier, later = (other, one) if is_reversed else (one, other)
        is_overwrite = earlier.order in later.file.overwrote and not catalog.holders(earlier.order)
        return cls(earlier, later, is_overwrite)

    @property
    def shared_a_path(self) -> bool:
        return self.earlier.order in self.later.file.overwrote

    @property
    def is_tie(self) -> bool:
        """True if nothing says which is the later: they arrived together and reach equally far."""
        return self.earlier.file.recency == self.later.file.recency and not self.shared_a_path

    @property
    def declared(self) -> Overlap | None:
        if self.later.file.declared == "replace" and not self.is_tie:
            return "replace"
        return "add" if "add" in (self.earlier.file.declared, self.later.file.declared) else None

    @property
    def held_on_conflict(self) -> list[int]:
        """The later file. In a tie it is both, since to load either would be a guess."""
        return [self.earlier.order, self.later.order] if self.is_tie else [self.later.order]

    def days(self, kind: str) -> Iterator[Both]:
        """The rows of each day on which both files count."""
        earlier = {rows.day: rows for rows in self.earlier.file.counted_rows(kind)}
        for rows in self.later.file.counted_rows(kind):
            if rows.day in earlier:
                yield (self.earlier.order, earlier[rows.day]), (self.later.order, rows)

    def conflict(self, kind: str, day: date | None, earlier: str, later: str) -> Conflict:
        """`earlier` and `later` describe a row of each file."""
        examples = {self.earlier.order: earlier, self.later.order: later}
        return Conflict(kind=kind, day=day, examples=examples)


@dataclass(frozen=True)
class Removal:
    """Rows of one file and day that stop counting, as another file repeats or replaces them."""

    losing: tuple[int, DayRows]
    standing: tuple[int, DayRows]
    remainder: str | None = None
    """The query of sql/warehouse that gives the rows which stay. None if no row does."""
    keys: str = ""
    """SQL for the columns that this query compares rows by."""


Finding = Removal | Conflict


class Judge(Protocol):
    """Compares the files of one kind."""

    def suspects(self) -> set[tuple[int, int]]:
        """The pairs of load orders that need judging. All other files add up."""

    def judge(self, pair: Pair) -> Iterator[Finding]: ...
