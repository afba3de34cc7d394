"""Splits delimited text into rows with Python's `csv`, so that one bad line costs one row."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import NamedTuple

from clicklens.reading.refusal import MAX_ROW_BYTES

SPACES = " "  # as a separator: any run of them

csv.field_size_limit(max(MAX_ROW_BYTES, csv.field_size_limit()))


class RawRow(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None  # why the row is malformed
    text: str | None = None  # the row as written, if it is malformed
    span: int = 1  # how many lines it takes

    @property
    def is_blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


def split_rows(
    lines: Iterator[str], separator: str, width: int = 0, line: int = 1
) -> Iterator[RawRow]:
    """`width` is the number of fields in a row, if that is known. `line` numbers the first line."""
    while text := next(lines, None):
        if '"' in text:
            lines, following = tee(lines)
            row = _quoted_row(line, text, following, separator, width)
            del following  # or it would keep every later line in memory
            list(islice(lines, row.span - 1))
        else:
            row = RawRow(line, _split(text, separator))
        yield row
        line += row.span


def is_several_rows(text: str, separator: str, width: int) -> bool:
    """Whether a record of several lines is really several rows between two stray quotes.

    It is if most of its lines have a row's number of fields, and one of those lines has an id, date
    or number of the same shape as the first line has in that column.
    """
    first, *rest = (_split(line, separator) for line in text.split("\n") if line)
    rows = [row for row in rest if len(row) == width]
    if len(rows) + width < 4 or 2 * (len(rows) + 1) < len(rest) + 1:
        return False
    forms = {at: form for at, form in enumerate(map(shape, first[:width])) if "9" in form}
    return any(shape(row[at]) == form for row in rows for at, form in forms.items())


def shape(cell: str) -> str:
    """`2026-03-01` is 9-9-9, `j17` is 9, and `night nurse` is a a."""
    return re.sub(r"\w+", lambda word: "9" if re.search(r"\d", word[0]) else "a", cell)


def _quoted_row(
    line: int, text: str, following: Iterator[str], separator: str, width: int
) -> RawRow:
    for is_standard, lines in zip((True, False), tee(chain([text], following)), strict=True):
        try:
            cells, span = _parse(
                lines if is_standard else _standardised(lines, separator), separator
            )
        except csv.Error:
            continue
        if span == 1 or not is_several_rows(separator.join(cells), separator, width):
            return RawRow(line, cells, span=span)
    cells = _split(text, separator)
    if all(cell.count('"') % 2 == 0 for cell in cells):
        return RawRow(line, cells)  # from a program that never quotes: "Senior" nurse
    return RawRow(line, cells, "the row has a stray quote", text.rstrip("\n"))


def _parse(lines: Iterable[str], separator: str) -> tuple[list[str], int]:
    """The first record, and how many lines it takes. `csv` needs a separator of one character."""
    mark = "\x1f" if len(separator) > 1 else separator
    marked = (line.replace(separator, mark) for line in lines)
    reader = csv.reader(marked, delimiter=mark, skipinitialspace=True, strict=True)
    cells = [cell.replace(mark, separator) for cell in next(reader)]
    return cells[:-1] if separator == SPACES and not cells[-1] else cells, reader.line_num


def _standardised(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Some programs escape a quote with a backslash, or put spaces after a closing quote."""
    padding = re.compile(f'" +(?={re.escape(separator)}|$)')
    return (padding.sub('"', line.replace('\\"', '""')) for line in lines)


def _split(line: str, separator: str) -> list[str]:
    return line.split() if separator == SPACES else line.rstrip("\n").split(separator)
