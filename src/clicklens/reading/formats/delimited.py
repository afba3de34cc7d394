"""CSV and its relatives.

DuckDB reads the file strictly, with nothing left for it to detect. Its result is used if the rows
add up to the lines of the file. Otherwise `splitting` reads the file again in Python.

Neither parser would do alone. Python takes three to six times as long. DuckDB loses line numbers
around a blank line, and after a stray quote it drops the following rows without reporting them.
"""

import re
from collections.abc import Iterator
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import HEAD_ROWS, HeaderScorer, TableStart, find_start
from clicklens.reading.formats.raw_table import (
    Projection,
    RawTable,
    literal_path,
    scan_in_order,
    scan_rows,
)
from clicklens.reading.formats.splitting import SPACES, RawRow, is_several_rows, split_rows
from clicklens.reading.formats.text import HEAD_LETTERS, TextFile
from clicklens.reading.refusal import MAX_ROW_BYTES, UnreadableFile, check_columns
from clicklens.sql import query

_SEPARATORS = ("::", "\t", ";", "|", ",")


class Delimited(RawTable):
    def __init__(self, text: TextFile, score_header: HeaderScorer) -> None:
        separator, start = _choose_separator(text, score_header)
        if not (start.header or start.body):
            raise UnreadableFile("it holds no table. Export it again, with a header row.")
        self._text, self._separator, self._first_line = text, separator, start.first_line
        self.header, self.has_header = _fitted_header(start), start.header is not None
        check_columns(len(self.header))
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
        line_breaks = (
            f"line_breaks(concat_ws($separator, {', '.join(self.cells)}), $separator, {width})"
        )
        multiline = (
            [f"if({has_breaks}, {line_breaks}, null) as multiline"]
            if '"' in self._text.marks
            else []
        )
        try:
            cells = query("reading/csv_cells")
            rows = scan_in_order(
                connection, projection, cells, parameters, self._first_line, multiline
            )
        except duckdb.InvalidInputException:
            return None
        breaks = "coalesce(sum(multiline.breaks), 0)" if multiline else "0"
        [(count, breaks)] = connection.execute(f"select count(*), {breaks} from scanned").fetchall()
        if count + breaks != max(0, self._text.lines - self._first_line + 1):
            return None
        if not breaks:
            return rows
        connection.execute("select multiline.text from scanned where multiline.text is not null")
        if any(is_several_rows(text, separator, width) for (text,) in connection.fetchall()):
            return None
        connection.execute(f"create or replace temp view numbered_records as {rows}")
        connection.execute(query("reading/start_lines"))
        return query("reading/multiline_rows")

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


def _choose_separator(text: TextFile, score_header: HeaderScorer) -> tuple[str, TableStart]:
    """The separator with which the top of the file looks most like a table."""

    def start_with(separator: str) -> TableStart:
        head, size = [], 0
        for row in islice(split_rows(text.each_line(), separator), HEAD_ROWS):
            head.append(row)
            size += sum(map(len, row.cells))
            if size > HEAD_LETTERS and len(head) > 10:
                break
        return find_start(head, score_header)

    starts = {mark: start_with(mark) for mark in _SEPARATORS if mark in text.head or mark == ","}
    if not any(start.score.known_fields for start in starts.values()):
        spaced = start_with(SPACES)  # prose has spaces too, so they need more evidence
        is_alone = not any(start.score.has_columns for start in starts.values())
        if spaced.score.numeric_share > 0.5 or (is_alone and spaced.score.known_fields):
            starts[SPACES] = spaced
    return max(starts.items(), key=lambda pair: pair[1].score)


def _fitted_header(start: TableStart) -> list[str]:
    """The header, padded or cut to the rows' width if only trailing separators make them differ."""
    names, width = start.names, start.width
    is_padding = not any(names[width:]) and all(
        not any(cell.strip() for cell in row.cells[len(names) :]) for row in start.body
    )
    return (names + [""] * width)[:width] if is_padding else names
