"""Records judged by their number of fields.

A wide row usually holds an unquoted separator, and then every cell after it is in the wrong column,
so it is a fault. The exception is a logger that gained a column at the end. That is believed only
if every row from some line on is wide, and their leading cells look like those of the rows before.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from clicklens.reading.records import Record

_RUN = 5  # wide rows on end, before a new column is considered


class Widths:
    def __init__(self, least: int, most: int, separator: str, earlier: Sequence[Record]) -> None:
        """`earlier` are rows from the top of the file; with none, no new column is believed."""
        self._usual, self._wide = range(least, most + 1), set[int]()
        self._least, self._separator, self._earlier = least, separator, earlier
        self._lines_since = 0
        self.widened_at: int | None = None

    def judge(self, records: Iterable[Record]) -> Iterator[Record]:
        run: list[Record] = []
        for record in records:
            is_usual = len(record.cells) in self._usual
            if self.widened_at and (record.fault or not is_usual or record.is_blank):
                self._lines_since += record.span
            if run and (record.fault or not _continues(run[-1], record)):
                yield from map(self._faulty, run)
                run = []
            if record.fault or is_usual or len(record.cells) in self._wide:
                yield record
            elif not record.is_blank:
                run.append(record)
                if len(run) == _RUN:
                    yield from run if self._adopt(run) else map(self._faulty, run)
                    run = []
        yield from map(self._faulty, run)

    def was_mistaken(self, last_line: int) -> bool:
        """Whether rows of the usual width came back after a new column was believed."""
        return bool(self.widened_at and self.widened_at + self._lines_since <= last_line)

    def _adopt(self, run: list[Record]) -> bool:
        rows = [record.cells for record in run]
        earlier = [
            record.cells
            for record in self._earlier
            if record.line < run[0].line and len(record.cells) in self._usual
        ]
        if len(rows[0]) < self._least or not earlier:
            return False
        is_prose = any(row[self._least].startswith(" ") for row in rows)
        if is_prose or (self._separator == "," and all(map(_may_split_thousands, rows))):
            return False
        for column in range(self._least):
            before = {_outline(row[column]) for row in earlier}
            if any(_outline(row[column]) not in before for row in rows):
                return False
        self._wide.add(len(rows[0]))
        if not self.widened_at:
            self.widened_at, self._lines_since = run[0].line, sum(record.span for record in run)
        return True

    def _faulty(self, record: Record) -> Record:
        side = "fewer" if len(record.cells) < self._least else "more"
        fault = f"the row has {side} fields than the {self._least} columns of the table"
        return record._replace(fault=fault, text=self._separator.join(record.cells))


def _continues(last: Record, record: Record) -> bool:
    return record.line == last.line + last.span and len(record.cells) == len(last.cells)


def _may_split_thousands(cells: list[str]) -> bool:
    return any(re.fullmatch(r"[1-9]\d{0,2},\d{3}(\.\d+)?", f"{a},{b}") for a, b in pairwise(cells))


def _outline(cell: str) -> str:
    """How an id, a date or a number starts; all other text has the same outline."""
    is_prose = not re.search(r"\d", cell) or (
        " " in cell.strip() and re.search(r"[^\W\d]{2}", cell)
    )
    return "prose" if is_prose else re.sub(r"\d+", "9", cell)[:3]
