"""CSV and its relatives.

DuckDB reads the file strictly, with nothing left for it to detect, and its result stands if the
rows add up to the lines of the file. Around a blank or malformed line it would lose rows or their
line numbers, so such a file is split by `records` instead, which is several times slower.
"""

import re
from collections.abc import Iterator
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import HEAD_ROWS, Recogniser, TableStart, find_start
from clicklens.reading.formats.raw_table import (
    Projection,
    RawTable,
    literal_path,
    scan_in_order,
    scan_rows,
)
from clicklens.reading.formats.records import SPACES, RawRow, split_rows, swallows_rows
from clicklens.reading.formats.text import HEAD_LETTERS, TextFile
from clicklens.reading.refusal import MAX_ROW_BYTES, UnreadableFile, check_columns
from clicklens.sql import query

_SEPARATORS = ("::", "\t", ";", "|", ",")


class Delimited(RawTable):
    def __init__(self, text: TextFile, recognise: Recogniser) -> None:
        separator, start = _choose_separator(text, recognise)
        if not (start.header or start.body):
            raise UnreadableFile("it holds no table. Export it again, with a header row.")
        self._text, self._separator, self._first_line = text, separator, start.first_line
        self.header, self.has_header = _fitted_header(start), start.header is not None
        check_columns(len(self.header))
        self.is_simple = not (text.non_ascii or text.marks - {separator})
        self.facts = start.facts("csv", separator)

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        # DuckDB allows one space before an opening quote, and takes more as part of the text.
        is_aligned = re.search(f'{re.escape(self._separator)}  +"', self._text.head)
        is_standard = self._separator != SPACES and not is_aligned
        if is_standard and (rows := self._scan_strictly(connection, projection)):
            return rows
        return scan_rows(connection, projection, self._split_rows(), len(self.header))

    def _scan_strictly(self, connection: DuckDBPyConnection, projection: Projection) -> str | None:
        """None unless DuckDB reads the file, and every line of it is accounted for."""
        separator, width = self._separator, len(self.header)
        parameters = {
            "path": literal_path(self._text.path),
            "separator": separator,
            "skip": self._first_line - 1,
            "columns": dict.fromkeys(self.cells, "varchar"),
            "limit": MAX_ROW_BYTES,
        }
        has_breaks = " or ".join(f"contains({cell}, chr(10))" for cell in self.cells)
        folding = f"folding(concat_ws($separator, {', '.join(self.cells)}), $separator, {width})"
        folded = [f"if({has_breaks}, {folding}, null) as folded"] if '"' in self._text.marks else []
        try:
            cells = query("reading/csv_cells")
            rows = scan_in_order(
                connection, projection, cells, parameters, self._first_line, folded
            )
        except duckdb.InvalidInputException:
            return None
        breaks = "coalesce(sum(folded.breaks), 0)" if folded else "0"
        [(count, breaks)] = connection.execute(f"select count(*), {breaks} from scanned").fetchall()
        if count + breaks != max(0, self._text.lines - self._first_line + 1):
            return None
        if not breaks:
            return rows
        connection.execute("select folded.text from scanned where folded.text is not null")
        if any(swallows_rows(text, separator, width) for (text,) in connection.fetchall()):
            return None
        connection.execute(f"create or replace temp view unfolded as {rows}")
        connection.execute(query("reading/folded_lines"))
        return query("reading/folded_rows")

    def _split_rows(self) -> Iterator[RawRow]:
        """A row of another width is malformed: its cells may stand in the wrong columns."""
        width = len(self.header)
        named = max((at for at, name in enumerate(self.header, 1) if name), default=width)
        lines = islice(self._text.each_line(), self._first_line - 1, None)
        for row in split_rows(lines, self._separator, width, self._first_line):
            if row.fault or named <= len(row.cells) <= width:
                yield row
            elif not row.is_blank:
                side = "fewer" if len(row.cells) < named else "more"
                fault = f"the row has {side} fields than the {named} columns of the table"
                yield row._replace(fault=fault, text=self._separator.join(row.cells))


def _choose_separator(text: TextFile, recognise: Recogniser) -> tuple[str, TableStart]:
    """The one under which the top of the file looks most like a table."""

    def start_with(separator: str) -> TableStart:
        head, size = [], 0
        for row in islice(split_rows(text.each_line(), separator), HEAD_ROWS):
            head.append(row)
            size += sum(map(len, row.cells))
            if size > HEAD_LETTERS and len(head) > 10:
                break
        return find_start(head, recognise)

    starts = {mark: start_with(mark) for mark in _SEPARATORS if mark in text.head or mark == ","}
    if not any(start.merit.known_fields for start in starts.values()):
        spaced = start_with(SPACES)  # prose has spaces too, so they need more evidence
        is_alone = not any(start.merit.has_columns for start in starts.values())
        if spaced.merit.numeric_share > 0.5 or (is_alone and spaced.merit.known_fields):
            starts[SPACES] = spaced
    return max(starts.items(), key=lambda pair: pair[1].merit)


def _fitted_header(start: TableStart) -> list[str]:
    """The header at the rows' width, if they differ only by separators at the end of the line."""
    names, width = start.names, start.width
    is_padding = not any(names[width:]) and all(
        not any(cell.strip() for cell in row.cells[len(names) :]) for row in start.body
    )
    return (names + [""] * width)[:width] if is_padding else names
