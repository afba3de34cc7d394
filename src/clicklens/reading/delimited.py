"""CSV and its relatives.

DuckDB reads the file strictly, with nothing left for it to detect, and its result stands only if
the rows add up to the lines of the file. If they do not, `records` takes the irregular lines, and
DuckDB reads a copy in which those are blank rows, so that every other row keeps its line.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.header import HEAD_ROWS, Recogniser, Start, find_start
from clicklens.reading.records import SPACES, Record, Splitter
from clicklens.reading.refusal import MAX_ROW_BYTES, Refusal, check_columns
from clicklens.reading.report import Layout
from clicklens.reading.source import (
    Projection,
    Source,
    literal_path,
    scan_in_order,
    scan_records,
)
from clicklens.reading.text import HEAD_LETTERS, Text
from clicklens.reading.unpacking import save
from clicklens.reading.widths import Widths
from clicklens.sql import query

_SEPARATORS = ("::", "\t", ";", "|", ",")


class Delimited(Source):
    def __init__(self, text: Text, recognise: Recogniser, scratch: Path) -> None:
        self._text, self._copy = text, scratch / "blanked"
        separator, start = _settle(text, recognise)
        if not (start.header or start.body):
            raise Refusal("it holds no table. Export it again, with a header row.")
        self._splitter = Splitter(separator)
        self.has_header = start.header is not None
        has_tabs_in_cells = text.has_tabs and separator != "\t"
        self.is_simple = text.is_ascii and not (text.has_quotes or has_tabs_in_cells)
        self._first_rows = start.body
        self.header = _fit(start)
        check_columns(len(self.header))
        top = start.header
        self._first_line = top.line + top.span if top else start.body[0].line
        self.layout = Layout(
            "csv",
            separator=separator,
            header_line=top.line if top else None,
            skipped_lines=[row.line for row in start.above],
        )

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        separator = self._splitter.separator
        if separator == SPACES:
            return self._scan_leniently(connection, projection)
        # DuckDB allows one space before an opening quote, and takes more as part of the text.
        is_aligned = re.search(f'{re.escape(separator)}  +"', self._text.head)
        is_hopeful = not (is_aligned or self._text.has_bad_bytes)
        if is_hopeful and (rows := self._scan_strictly(connection, projection, self._text.path)):
            return rows
        is_irregular = bytearray(self._text.lines)
        irregular = self._scan_leniently(connection, projection, is_irregular)
        if regular := self._scan_strictly(connection, projection, self._blanked(is_irregular)):
            return f"({regular}) union all by name ({irregular})"
        return self._scan_leniently(connection, projection)

    def _scan_strictly(
        self, connection: DuckDBPyConnection, projection: Projection, path: Path
    ) -> str | None:
        """None unless DuckDB reads the file, and every line of it is accounted for."""
        parameters = {
            "path": literal_path(path),
            "separator": self._splitter.separator,
            "skip": self._first_line - 1,
            "columns": dict.fromkeys(self.cells, "varchar"),
            "limit": MAX_ROW_BYTES,
        }
        try:
            rows = scan_in_order(
                connection,
                projection,
                query("reading/csv_cells"),
                parameters,
                first_line=self._first_line,
                carried=[self._folding()] if self._text.has_quotes else [],
            )
        except duckdb.InvalidInputException:
            return None
        [(count,)] = connection.execute("select count(*) from scanned").fetchall()
        if not (surplus := max(0, self._text.lines - self._first_line + 1) - count):
            return rows
        if not (self._text.has_quotes and self._is_folded(connection, surplus)):
            return None
        connection.execute(f"create or replace temp view unfolded as {rows}")
        connection.execute(query("reading/folded_lines"))
        return query("reading/folded_rows")

    def _folding(self) -> str:
        has_breaks = " or ".join(f"contains({cell}, chr(10))" for cell in self.cells)
        joined = f"concat_ws($separator, {', '.join(self.cells)})"
        folding = f"folding({joined}, $separator, {len(self.cells)})"
        return f"case when {has_breaks} then {folding} end as folded"

    def _is_folded(self, connection: DuckDBPyConnection, surplus: int) -> bool:
        """Whether line breaks in quoted text explain the `surplus` of lines over rows."""
        if connection.execute("select sum(folded.breaks) from scanned").fetchall() != [(surplus,)]:
            return False
        connection.execute("select folded.text from scanned where folded.text is not null")
        swallows, width = self._splitter.swallows_rows, len(self.header)
        return not any(swallows(text.split("\n"), width) for (text,) in connection.fetchall())

    def _scan_leniently(
        self, connection: DuckDBPyConnection, projection: Projection, marks: bytearray | None = None
    ) -> str:
        """Scan every record or, given `marks`, only the irregular ones, marking their lines."""
        width = len(self.header)
        named = max((at for at, name in enumerate(self.header, 1) if name), default=width)
        for earlier in (self._first_rows, []):
            widths = Widths(named, width, self._splitter.separator, earlier)
            rows = scan_records(connection, projection, widths.judge(self._records(marks)), width)
            if not widths.was_mistaken(self._text.lines):
                break
        if widths.widened_at:
            self.layout.notes.append(
                f"From line {widths.widened_at} on, rows have more fields than the header. "
                "The extra ones at the end were ignored."
            )
        return rows

    def _records(self, marks: bytearray | None) -> Iterator[Record]:
        lines = self._text.numbered_lines(MAX_ROW_BYTES)
        body = islice(lines, self._first_line - 1, self._text.lines)
        for record in self._splitter.records(body, len(self.header), skips_regular=bool(marks)):
            if marks:
                marks[record.line - 1 : record.line - 1 + record.span] = b"\1" * record.span
            yield record

    def _blanked(self, is_irregular: bytearray) -> Path:
        blank = f'""{self._splitter.separator * (len(self.header) - 1)}\n'.encode()
        with self._text.path.open("rb") as file:
            pairs = zip(is_irregular, file, strict=False)
            return save((blank if marked else line for marked, line in pairs), self._copy)


def _settle(text: Text, recognise: Recogniser) -> tuple[str, Start]:
    def start_with(separator: str) -> Start:
        head, size = [], 0
        for record in Splitter(separator).records(text.numbered_lines(MAX_ROW_BYTES), None):
            head.append(record)
            size += sum(map(len, record.cells))
            if len(head) == HEAD_ROWS or (size > HEAD_LETTERS and len(head) > 10):
                break
        return find_start(head, recognise)

    starts = {mark: start_with(mark) for mark in _SEPARATORS if mark in text.head or mark == ","}
    if not any(start.merit[0] for start in starts.values()):
        spaced = start_with(SPACES)
        is_alone = not any(start.merit[1] for start in starts.values())
        if spaced.merit[3] > 0.5 or (is_alone and spaced.merit[0]):
            starts[SPACES] = spaced
    return max(starts.items(), key=lambda pair: pair[1].merit)


def _fit(start: Start) -> list[str]:
    """The header, as wide as the rows where only one of them ends in a separator."""
    names, width = start.names, start.width
    is_padding = not any(names[width:]) and all(
        not any(cell.strip() for cell in row.cells[len(names) :]) for row in start.body
    )
    return (names + [""] * width)[:width] if is_padding else names
