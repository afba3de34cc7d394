"""Where a table starts among the titles, export details and blank rows that people put above it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from clicklens.reading.formats.splitting import RawRow, shape
from clicklens.reading.report import FileFacts
from clicklens.reading.values.numerals import is_number

HEAD_ROWS = 60

# Scores a row as a header: the number of fields that it names.
HeaderScorer = Callable[[Sequence[str]], int]
COMPLETE = 100  # added to the score if the row names every required field
IS_DATA = -1  # the score of a row that cannot be the header


class TableScore(NamedTuple):
    """How much some rows look like a table. The highest score picks the separator or sheet."""

    known_fields: int = 0
    has_columns: bool = False
    regular_share: float = 0  # of the rows that have the usual width
    numeric_share: float = 0  # of the cells


@dataclass(frozen=True)
class TableStart:
    header: RawRow | None
    above: list[RawRow]
    body: list[RawRow]
    score: TableScore

    @property
    def first_line(self) -> int:
        """The line on which the rows begin."""
        return self.header.line + self.header.span if self.header else self.body[0].line

    def facts(self, format_: str, separator: str | None = None) -> FileFacts:
        header_line = self.header.line if self.header else None
        skipped = [row.line for row in self.above]
        return FileFacts(
            format_, separator=separator, header_line=header_line, skipped_lines=skipped
        )

    @property
    def width(self) -> int:
        """The usual number of fields in a row."""
        return _usual_width(self.body or [self.header or RawRow(0, [])])

    @property
    def names(self) -> list[str]:
        if self.header is None:
            return [f"column {number}" for number in range(1, self.width + 1)]
        return [cell.strip() for cell in self.header.cells]


def find_start(head: Sequence[RawRow], score_header: HeaderScorer) -> TableStart:
    """The header is the row that names the most fields.

    If no row names two, the header is the fullest row above the first row of numbers, if any.
    """
    rows = [record for record in head if not record.is_blank]
    if not rows:
        return TableStart(None, [], [], TableScore())
    known = [score_header(row.cells) for row in rows]
    if max(known) >= 2:
        at = known.index(max(known))
        return TableStart(rows[at], rows[:at], rows[at + 1 :], TableScore(max(known), True))

    width = _usual_width(rows)
    numbers = [
        sum(map(is_number, row.cells[:50])) if len(row.cells) == width else 0 for row in rows
    ]
    regular = sum(len(row.cells) == width for row in rows) / len(rows)
    score = TableScore(0, width > 1, round(regular, 1), sum(numbers) / (len(rows) * min(width, 50)))
    usual = median_low([count for count in numbers if count] or [1])
    first = next((at for at, count in enumerate(numbers) if 2 * count > usual), len(rows))
    fullest = max(range(first), key=lambda at: _filled(rows[at]), default=None)
    if fullest is None or _filled(rows[fullest]) < max(width - 1, min(width, 2)):
        return TableStart(None, rows[:first], rows[first:], score)
    if known[fullest] == IS_DATA:
        return TableStart(None, rows[:fullest], rows[fullest:], score)
    return TableStart(rows[fullest], rows[:fullest], rows[fullest + 1 :], score)


def looks_like_data(cells: Sequence[str]) -> bool:
    """Whether a supposed header holds a number, date or address, which messages must not show."""
    return any(
        shape(cell).count("9") > 1 or is_number(cell) or {"@", "{"} & set(cell) for cell in cells
    )


def _usual_width(rows: Sequence[RawRow]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _filled(row: RawRow) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)
