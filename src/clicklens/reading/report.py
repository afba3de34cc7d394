"""How a file was read, and what became of each row. Nothing here holds a user id."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from clicklens.documents import Figures
from clicklens.reading.refusal import UnreadableFile

SHOWN = 10  # the most examples or line numbers that a report lists


@dataclass
class FileFacts:
    """A file's format, and what was noticed while it was opened."""

    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    publisher: str | None = None  # of an XML feed
    built_on: date | None = None  # an XML feed's `lastBuildDate`
    skipped_lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Example(Figures):
    """A rejected row. The value at fault is withheld for a file with user ids."""

    line: int
    reason: str
    value: str | None

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" + (f" ({self.value!r})" if self.value else "")


class EventCount(Figures):
    """How many records have this event name. `kind` is None if they were left out."""

    name: str
    kind: str | None
    count: int


class Report(BaseModel):
    """`read` = `loaded` + `duplicate` + `filtered` + `rejected`.

    Titles, totals and repeated headers are not rows of the table: they count as `skipped`.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: str
    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    publisher: str | None = None
    built_on: date | None = None
    columns: dict[str, str] = {}
    other_columns: list[str] = []
    date_formats: list[str] = []
    decimal_mark: str | None = None
    events: list[EventCount] = []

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
    unread: dict[str, int] = {}  # the values that rows loaded without, by reason
    examples: list[Example] = []
    notes: list[str] = []

    def with_note(self, note: str, **changes: object) -> Report:
        return self.model_copy(update={"notes": [*self.notes, note], **changes})

    @classmethod
    def of(
        cls, facts: FileFacts, counts: Counter[str], skipped_lines: list[int], **fields: Any
    ) -> Report:
        """`counts` and `skipped_lines` are of the rows below the header."""
        outcomes = {outcome: counts[outcome] for outcome in ("loaded", "filtered", "rejected")}
        skipped = {
            "skipped": len(facts.skipped_lines) + counts["skipped"],
            "skipped_lines": sorted(facts.skipped_lines + skipped_lines)[:SHOWN],
        }
        report = cls.model_validate(
            {**asdict(facts), **skipped, **outcomes, "read": sum(outcomes.values()), **fields}
        )
        if report.skipped:
            report = report.with_note(
                f"Skipped {rows(report.skipped)} of titles, totals or repeated headers: "
                f"{lines(report.skipped_lines, report.skipped)}."
            )
        if report.rejected:
            first = "; ".join(map(str, report.examples[:3]))
            more = f"; and {report.rejected - 3:,} more" if report.rejected > 3 else ""
            report = report.with_note(
                f"Rejected {rows(report.rejected)} of {report.read:,}: {first}{more}."
            )
        return report

    def with_parts(self, parts: list[Report]) -> Report:
        """This report, plus the rows and findings of the parts into which the file was split."""
        whole = [self, *parts]
        outcomes = ("read", "loaded", "filtered", "rejected")
        headers: dict[str, dict[str, None]] = {}
        for name, header in (pair for part in whole for pair in part.columns.items()):
            headers.setdefault(name, {})[header] = None
        used = {name for own in headers.values() for names in own for name in names.split(" or ")}
        others = (name for part in parts for name in part.other_columns if name not in used)
        return self.model_copy(
            update={
                **{outcome: sum(getattr(part, outcome) for part in whole) for outcome in outcomes},
                "columns": {name: " or ".join(own) for name, own in headers.items()},
                "other_columns": list(dict.fromkeys(others)),
                "date_formats": sorted({name for part in parts for name in part.date_formats}),
                "reasons": dict(sum((Counter(part.reasons) for part in parts), Counter[str]())),
                "unread": dict(sum((Counter(part.unread) for part in parts), Counter[str]())),
                "examples": [one for part in parts for one in part.examples][:SHOWN],
                "notes": list(dict.fromkeys(note for part in whole for note in part.notes)),
            }
        )

    def check_has_rows(self) -> None:
        if self.rejected and not self.loaded:
            raise UnreadableFile(f"every row is bad, such as {self.examples[0]}. Fix the rows.")
        if not self.loaded:
            raise UnreadableFile("it has a header but no rows. Export it again.")

    def deduplicated(self, distinct: int, what: str) -> Report:
        """The report after only the latest row of each `what` has been kept."""
        if not (repeated := self.loaded - distinct):
            return self
        note = f"{rows(repeated)} gave way to a later row of the same {what}."
        return self.with_note(note, loaded=distinct, duplicate=repeated)


@dataclass(frozen=True)
class LoadedTable:
    rows: pa.Table
    report: Report


def rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def lines(numbers: list[int], count: int) -> str:
    """`line 3`, or `lines 3, 8 and 5 more`."""
    more = count - len(numbers)
    listed = ", ".join(map(str, numbers)) + (f" and {more:,} more" if more else "")
    return f"line{'' if count == 1 else 's'} {listed}"
