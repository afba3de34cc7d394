"""Where a table starts among the titles, export details and blank rows that people put above it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low

from clicklens.reading.numerals import is_number
from clicklens.reading.records import Record, shape

HEAD_ROWS = 60

# How many fields a row would name, were it the header.
Recogniser = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Start:
    header: Record | None
    above: list[Record]
    body: list[Record]
    # The larger, the more the rows look like a table. It picks the separator, or the sheet.
    merit: tuple[int, bool, float, float]

    @property
    def width(self) -> int:
        """The usual number of fields in a row."""
        return _usual_width(self.body or [self.header or Record(0, [])])

    @property
    def names(self) -> list[str]:
        if self.header is None:
            return [f"column {number}" for number in range(1, self.width + 1)]
        return [cell.strip() for cell in self.header.cells]


def find_start(head: Sequence[Record], recognise: Recogniser) -> Start:
    """The header is the row that names most fields; failing that, the fullest above the numbers."""
    rows = [record for record in head if not record.is_blank]
    if not rows:
        return Start(None, [], [], (0, False, 0, 0))
    known = [recognise(row.cells) for row in rows]
    if max(known) >= 2:
        at = known.index(max(known))
        return Start(rows[at], rows[:at], rows[at + 1 :], (max(known), True, 0, 0))

    width = _usual_width(rows)
    numbers = [
        sum(map(is_number, row.cells[:50])) if len(row.cells) == width else 0 for row in rows
    ]
    regular = sum(len(row.cells) == width for row in rows) / len(rows)
    merit = (0, width > 1, round(regular, 1), sum(numbers) / (len(rows) * min(width, 50)))
    usual = median_low([count for count in numbers if count] or [1])
    first = next((at for at, count in enumerate(numbers) if 2 * count > usual), len(rows))
    fullest = max(range(first), key=lambda at: _filled(rows[at]), default=None)
    if fullest is None or _filled(rows[fullest]) < max(width - 1, min(width, 2)):
        return Start(None, rows[:first], rows[first:], merit)
    return Start(rows[fullest], rows[:fullest], rows[fullest + 1 :], merit)


def looks_like_data(cells: Sequence[str]) -> bool:
    """Whether a supposed header holds a number, a date or an address, and so is not to be shown."""
    return any(
        shape(cell).count("9") > 1 or is_number(cell) or {"@", "{"} & set(cell) for cell in cells
    )


def _usual_width(rows: Sequence[Record]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _filled(row: Record) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)
