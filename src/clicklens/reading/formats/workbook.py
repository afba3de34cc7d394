"""Spreadsheets: the sheet that looks most like the table wanted. `line` is the sheet's row."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from pathlib import Path

from duckdb import DuckDBPyConnection
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from clicklens.reading.formats.header import COMPLETE, HEAD_ROWS, HeaderScorer, find_start
from clicklens.reading.formats.raw_table import Projection, RawTable, scan_rows
from clicklens.reading.formats.splitting import RawRow
from clicklens.reading.formats.unpacking import member_blocks, open_zip
from clicklens.reading.refusal import MAX_SHEET_CELLS, UnreadableFile, check_columns

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_ERROR = re.compile(rb'( t=)"e"(?=[^<]*>)')


class Workbook(RawTable):
    def __init__(self, path: Path, score_header: HeaderScorer) -> None:
        sheets, visible = _sheets(path)
        starts = {
            name: find_start(list(islice(_records(sheet), HEAD_ROWS)), score_header)
            for name, sheet in sheets.items()
        }
        if not any(start.header or start.body for start in starts.values()):
            raise UnreadableFile("no sheet holds a table. Export it again, with a header row.")

        def score(name: str) -> tuple[int, ...]:
            """A hidden sheet is read only if no visible one is usable."""
            start, is_visible = starts[name], name in visible
            is_usable = start.score.known_fields > COMPLETE and bool(start.body)
            return (is_usable and is_visible, *start.score[:2], bool(start.body), is_visible)

        chosen = max(starts, key=score)
        start, self._sheet = starts[chosen], sheets[chosen]
        self.header, self.has_header = start.names, start.header is not None
        check_columns(len(self.header))
        self._first_line, self.facts = start.first_line, start.facts("xlsx")
        if others := [name for name in sheets if name != chosen]:
            self.facts.notes.append(
                f"Only the {'' if chosen in visible else 'hidden '}sheet {chosen!r} was read, "
                f"not {', '.join(map(repr, others))}. "
                "Save another sheet as a file of its own to load it."
            )

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        records = (row for row in _records(self._sheet) if row.line >= self._first_line)
        return scan_rows(connection, projection, records, len(self.header))


def _sheets(path: Path) -> tuple[dict[str, CalamineSheet], set[str]]:
    """Those that are not empty, by name, and the names of the visible ones."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_content(path)))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError:
        raise UnreadableFile(
            "the workbook is damaged or has a password. Save it again, as xlsx or CSV."
        ) from None
    visible = {one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible}
    return {name: sheet for name, sheet in sheets.items() if sheet.height}, visible


def _content(path: Path) -> bytes:
    """The workbook with each error, such as #DIV/0!, as text. Calamine would leave it empty."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    copy = io.BytesIO()
    with open_zip(path) as archive, zipfile.ZipFile(copy, "w") as uncompressed:
        for name in archive.namelist():
            content = b"".join(member_blocks(path, name))
            if name.startswith("xl/worksheets/"):
                _check_extent(content)
                content = _ERROR.sub(rb'\1"str"', content)
            uncompressed.writestr(name, content)
    return copy.getvalue()


def _check_extent(sheet: bytes) -> None:
    """A sheet is held in memory up to its last used cell, however empty it is before that."""
    if extent := _EXTENT.search(sheet):
        columns = reduce(lambda total, letter: 26 * total + letter - 64, extent[1], 0)
        if columns * int(extent[2]) > MAX_SHEET_CELLS:
            raise UnreadableFile(
                f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
                "Delete the stray cells around the table, or save it as CSV."
            )


def _records(sheet: CalamineSheet) -> Iterator[RawRow]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield RawRow(number, [_as_text(value) for value in row])


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value).replace("_x000D_", "").replace("\r\n", "\n")
    if value.is_integer():
        # A spreadsheet keeps 15 digits. The exponent shows that an id has lost the rest.
        return f"{value:.0f}" if abs(value) < 1e15 else f"{value:.16e}"
    # The number 1.234 becomes 1.2340, which unlike the text 1.234 has one meaning.
    return f"{value}0" if re.fullmatch(r"-?\d+\.\d{3}", str(value)) else str(value)
