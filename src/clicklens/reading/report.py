"""How a file was read, and what became of each row. Nothing here holds a user id."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from clicklens.reading.refusal import Refusal

if TYPE_CHECKING:
    import pyarrow as pa

SHOWN = 10  # examples and line numbers


class Example(BaseModel):
    """A rejected row. The value at fault is withheld for a file with user ids."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    line: int
    reason: str
    value: str | None

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" + (f" ({self.value!r})" if self.value else "")


class Report(BaseModel):
    """`read` = `loaded` + `duplicate` + `filtered` + `rejected`.

    Titles, totals and repeated headers are no rows of the table: they count as `skipped`.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: str
    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    columns: dict[str, str] = {}
    other_columns: list[str] = []
    date_formats: list[str] = []
    decimal_mark: str | None = None

    read: int = 0
    loaded: int = 0
    duplicate: int = 0
    filtered: int = 0
    rejected: int = 0
    capped: int = 0
    capped_lines: list[int] = []
    skipped: int = 0
    skipped_lines: list[int] = []
    reasons: dict[str, int] = {}
    examples: list[Example] = []
    notes: list[str] = []

    def noting(self, note: str, **changes: object) -> Report:
        return self.model_copy(update={"notes": [*self.notes, note], **changes})

    def explained(self) -> Report:
        """The report with a note for the rows that were skipped, and one for those rejected."""
        report = self
        if self.skipped:
            report = report.noting(
                f"Skipped {rows(self.skipped)} of titles, totals or repeated headers: "
                f"{lines(self.skipped_lines, self.skipped)}."
            )
        if self.rejected:
            first = "; ".join(map(str, self.examples[:3])) + ("; ..." if self.rejected > 3 else ".")
            report = report.noting(f"Rejected {rows(self.rejected)} of {self.read:,}: {first}")
        return report

    def check_has_rows(self) -> None:
        if self.rejected and not self.loaded:
            raise Refusal(f"every row is bad, such as {self.examples[0]}. Mend the rows.")
        if not self.loaded:
            raise Refusal("it has a header but no rows. Export it again.")

    def keeping(self, distinct: int, what: str) -> Report:
        """The report once only the latest row of each `what` is left."""
        if not (repeated := self.loaded - distinct):
            return self
        note = f"{rows(repeated)} gave way to a later row of the same {what}."
        return self.noting(note, loaded=distinct, duplicate=repeated)


@dataclass(frozen=True)
class Table:
    rows: pa.Table
    report: Report


def rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def lines(numbers: list[int], count: int) -> str:
    """`line 3`, or `lines 3, 8 and 5 more`."""
    more = count - len(numbers)
    listed = ", ".join(map(str, numbers)) + (f" and {more:,} more" if more else "")
    return f"line{'' if count == 1 else 's'} {listed}"
