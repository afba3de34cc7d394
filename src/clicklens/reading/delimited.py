"""CSV and its relatives.

DuckDB reads the file strictly, with nothing left for it to detect. Its result stands only if the
rows add up to the lines of the file. Any other file is split by `records`, which loses no line.
"""

import re
from collections.abc import Iterator
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.header import HEAD_ROWS, Recogniser, Start, find_start
from clicklens.reading.records import SPACES, Record, Splitter, Widths
from clicklens.reading.refusal import MAX_ROW_BYTES, Refusal, check_columns
from clicklens.reading.report import Layout
from clicklens.reading.source import (
    Projection,
    Source,
    literal_path,
    stage_in_order,
    stage_records,
)
from clicklens.reading.text import HEAD_LETTERS, Text
from clicklens.sql import query

_SEPARATORS = ("::", "\t", ";", "|", ",")


class Delimited(Source):
    def __init__(self, text: Text, recognise: Recogniser) -> None:
        self._text = text
        separator, start = _settle(text, recognise)
        if not (start.header or start.body):
            raise Refusal("it holds no table. Export it again, with a header row.")
        self._splitter = Splitter(separator)
        self.has_header, self.is_ascii = start.header is not None, text.is_ascii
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

    def stage(self, connection: DuckDBPyConnection, projection: Projection) -> None:
        separator = self._splitter.separator
        # DuckDB allows one space before an opening quote, and takes more as part of the text.
        is_aligned = re.search(f'{re.escape(separator)}  +"', self._text.head)
        is_for_duckdb = not (self._text.has_bad_bytes or is_aligned or separator == SPACES)
        if not (is_for_duckdb and self._stage_strictly(connection, projection)):
            stage_records(connection, projection, self._records(), len(self.header))

    def _stage_strictly(self, connection: DuckDBPyConnection, projection: Projection) -> bool:
        """Whether DuckDB read the file, and every line of it is accounted for."""
        parameters = {
            "path": literal_path(self._text.path),
            "separator": self._splitter.separator,
            "skip": self._first_line - 1,
            "columns": dict.fromkeys(self.cells, "varchar"),
            "limit": MAX_ROW_BYTES,
        }
        carried = ""
        if self._text.has_quotes:
            has_breaks = " or ".join(f"contains({cell}, chr(10))" for cell in self.cells)
            joined = f"concat_ws($separator, {', '.join(self.cells)})"
            folding = f"folding({joined}, $separator, {len(self.cells)})"
            carried = f"case when {has_breaks} then {folding} end as folded"
        try:
            stage_in_order(
                connection,
                projection,
                query("reading/csv_cells"),
                parameters,
                first_line=self._first_line,
                carried=carried,
            )
        except duckdb.InvalidInputException:
            return False
        return self._reconcile(connection)

    def _reconcile(self, connection: DuckDBPyConnection) -> bool:
        expected = max(0, self._text.lines - self._first_line + 1)
        [(rows,)] = connection.execute("select count(*) from scanned").fetchall()
        if rows == expected or not self._text.has_quotes:
            return bool(rows == expected)
        [(breaks, suspects)] = connection.execute(
            "select sum(folded.breaks), list(folded.text) filter (folded.text is not null) "
            "from scanned"
        ).fetchall()
        swallows, width = self._splitter.swallows_rows, len(self.header)
        if rows + (breaks or 0) != expected or any(
            swallows(text.split("\n"), width) for text in suspects or ()
        ):
            return False
        connection.execute(query("reading/folded_lines"))
        connection.execute(query("reading/folded_rows"))
        return True

    def _records(self) -> Iterator[Record]:
        width = len(self.header)
        named = max((at for at, name in enumerate(self.header, 1) if name), default=width)
        widths = Widths(named, width, self._splitter.separator)
        lines = islice(self._text.numbered_lines(MAX_ROW_BYTES), self._first_line - 1, None)
        yield from widths.judge(self._splitter.records(lines, width))
        if widths.widened_at:
            self.layout.notes.append(
                f"From line {widths.widened_at} on, rows have more fields than the header. "
                "The extra ones at the end were ignored."
            )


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
