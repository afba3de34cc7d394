"""Lines of delimited text into records, so that one bad line costs one row.

A CSV parser lets a stray quote swallow the lines after it. This one looks ahead, and where the
quote never closes, or closes around what are plainly rows, gives up that one line and goes on.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from clicklens.reading.refusal import MAX_ROW_BYTES, row_too_long
from clicklens.reading.text import BAD_BYTE

SPACES = " "  # as a separator: any run of them


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None
    text: str | None = None  # as written; kept only beside a fault
    span: int = 1  # in lines

    @property
    def is_blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


class Splitter:
    """RFC 4180, with spaces allowed around a quoted field."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        gap, pad = (" +", "") if separator == SPACES else (re.escape(separator), " *+")
        inside = r'(?:[^"]++|"")*+'
        bare = f"[^{gap}]*+" if len(gap.lstrip("\\")) == 1 else f"(?:(?!{gap}).)*+"
        cell = f'(?:{pad}"({inside})"{pad}|(?!{pad}")({bare}))'
        self._cells = re.compile(f"{cell}(?:{gap}|\n\\Z)")
        self._closed = re.compile(f"(?:{cell}{gap})*+{cell}").fullmatch
        self._open = re.compile(f'(?:{cell}{gap})*+{pad}"{inside}').fullmatch

    def records(
        self, lines: Iterable[tuple[int, str]], width: int | None, *, skips_regular: bool = False
    ) -> Iterator[Record]:
        """`width` is the number of fields in a row, where that is known yet.

        A regular line is one that any CSV parser reads as a row of that width.
        """
        source = _Rewindable(lines)
        is_regular = self._regular(width) if skips_regular and width else None
        for number, line in source:
            if is_regular and len(line) < MAX_ROW_BYTES // 5 and is_regular(line):
                continue
            if len(line) > MAX_ROW_BYTES:
                raise row_too_long(number)
            if self.separator == SPACES:
                line = line.strip()
            if '"' not in line:
                record = Record(number, self._split_plainly(line))
            elif self._closed(line):
                record = Record(number, self._split(line))
            else:
                record = self._quoted(number, line, source, width)
            if BAD_BYTE in line or (record.span > 1 and BAD_BYTE in "".join(record.cells)):
                fault = "the row has bytes that are not text in the file's encoding"
                record = record._replace(fault=fault, text=line.replace(BAD_BYTE, "\ufffd"))
            yield record

    def swallows_rows(self, lines: Sequence[str], width: int) -> bool:
        """Whether the lines of one quoted record are really rows between two stray quotes.

        They are if most have a row's number of fields, and one of those has the same form of id,
        date or number as the first line in some column.
        """
        first, *rest = (self._split_plainly(line) for line in lines if line)
        rows = [row for row in rest if len(row) == width]
        if len(rows) + width < 4 or 2 * (len(rows) + 1) < len(rest) + 1:
            return False
        forms = {at: form for at, form in enumerate(map(shape, first[:width])) if "9" in form}
        return any(shape(row[at]) == form for row in rows for at, form in forms.items())

    def _regular(self, width: int) -> Callable[[str], object]:
        gap = re.escape(self.separator)
        cell = f'(?:[^"{BAD_BYTE}{gap}]*+| ?"(?:[^"{BAD_BYTE}]++|"")*+")'
        return re.compile(f"(?=.)(?>{cell}{gap}){{{width - 1}}}{cell}").fullmatch

    def _split(self, text: str) -> list[str]:
        pairs = self._cells.findall(text + self.separator)
        return [quoted.replace('""', '"') if quoted else bare for quoted, bare in pairs]

    def _split_plainly(self, line: str) -> list[str]:
        return line.split() if self.separator == SPACES else line.split(self.separator)

    def _quoted(self, number: int, line: str, source: "_Rewindable", width: int | None) -> Record:
        """The record that starts on a line whose quotes do not close as they should."""
        if self._open(line):
            rest, is_closed = self._continuation(source)
            lines = [line, *(text for _, text in rest)]
            if is_closed and not (width and self.swallows_rows(lines, width)):
                return Record(number, self._split("\n".join(lines)), span=len(lines))
            source.rewind(rest)
        elif self._closed(doubled := line.replace('\\"', '""')):
            return Record(number, self._split(doubled))
        cells = self._split_plainly(line)
        if all(cell.count('"') % 2 == 0 for cell in cells):
            return Record(number, cells)  # from a program that never quotes: "Senior" nurse
        return Record(number, cells, "the row has a stray quote", line)

    def _continuation(self, source: "_Rewindable") -> tuple[list[tuple[int, str]], bool]:
        rest, size = [], 0
        for number, line in source:
            rest.append((number, line))
            size += len(line) + 1
            if size > MAX_ROW_BYTES:
                break
            if '"' in line and not self._open(f'"{line}'):
                return rest, bool(self._closed(f'"{line}'))
        return rest, False


class _Rewindable:
    def __init__(self, lines: Iterable[tuple[int, str]]) -> None:
        self._lines = iter(lines)
        self._again: deque[tuple[int, str]] = deque()

    def __iter__(self) -> "_Rewindable":
        return self

    def __next__(self) -> tuple[int, str]:
        return self._again.popleft() if self._again else next(self._lines)

    def rewind(self, lines: Sequence[tuple[int, str]]) -> None:
        self._again.extendleft(reversed(lines))


def shape(cell: str) -> str:
    """`2026-03-01` is 9-9-9, `j17` is 9, and `night nurse` is a a."""
    return re.sub(r"\w+", lambda word: "9" if re.search(r"\d", word[0]) else "a", cell)
