"""A stream's records, in the temporary table `records`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.nested import Selection, stage_cells
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import second_header_error
from clicklens.reading.report import FileFacts
from clicklens.reading.schema.events import StreamHeaders, stream_columns
from clicklens.reading.schema.layouts import find_layout
from clicklens.settings import Settings
from clicklens.sql import query


class RecordGroup(NamedTuple):
    """Records that are all read in the same way."""

    name: str  # of the event, or empty
    counts_as: str  # the kind according to the file's layout, or empty
    has_list: bool  # whether each has a list of jobs in place of one job
    has_job: bool


@dataclass(frozen=True)
class StoredRecords:
    raw: RawTable
    headers: StreamHeaders
    columns: Mapping[str, str]  # each header's column in `records`
    origins: Mapping[str, list[str]]  # as in `RawTable`
    counts: Mapping[RecordGroup, int]  # of the well-formed records
    skipped_lines: list[int]

    def table(self, columns: Mapping[str, str], rows: str) -> RawTable:
        """A part of the file. Its report must not repeat the file's skipped lines and notes."""
        facts = FileFacts(self.raw.facts.format, separator=self.raw.facts.separator)
        return Selection(columns, rows, facts, self.origins)

    def as_in_file(self, *headers: str | None) -> str:
        """What the file itself calls these columns."""
        names = (name for own in headers if own for name in self.origins.get(own, [own]))
        return " or ".join(dict.fromkeys(names))


def store_records(
    connection: DuckDBPyConnection, raw: RawTable, settings: Settings
) -> StoredRecords:
    cells, rows = stage_cells(connection, raw), "staged"
    chosen, origins, counts_as = stream_columns(raw, settings), {}, "null"
    if (layout := find_layout(raw.names)) and layout.is_stream:
        origins, counts_as = layout.origins(list(cells), settings), "layout.counts_as"
        cells, rows = layout.apply(cells, settings)
        chosen = {name: name for name in origins} | chosen
    columns = {header: f"r{place}" for place, header in enumerate(cells)}
    headers = StreamHeaders(list(cells), chosen)

    def column(header: str | None) -> str:
        return columns[header] if header else "null::varchar"

    names = "".join(f"event_name({column(header)}), " for header in headers.names)
    opened = ", ".join(f"{cell} as {columns[header]}" for header, cell in cells.items())
    is_blank = f"trim(concat({', '.join(raw.cells)})) = ''"
    connection.execute(
        f"""create or replace temp view opened as
        select *, coalesce({names} '') as name, {column(headers.job)} as single_job,
            {column(headers.results)} as results
        from (
            select line, fault, text, {is_blank} as is_blank, {opened},
                coalesce({counts_as}::varchar, '') as counts_as
            from {rows}
        )"""
    )
    skipped_lines = _repeated_headers(connection, raw)
    connection.execute(query("reading/records"), {"skipped": skipped_lines})
    groups = connection.execute(query("reading/record_groups")).fetchall()
    counts = {RecordGroup(*group): count for *group, count in groups}
    return StoredRecords(raw, headers, columns, origins, counts, skipped_lines)


def _repeated_headers(connection: DuckDBPyConnection, raw: RawTable) -> list[int]:
    """The lines that repeat the header, as in files that were joined end to end."""
    words = f"[{', '.join(raw.cells)}].list_transform(lambda cell: trim(cell))"
    found = connection.execute(
        f"""select line, {words}.list_filter(lambda word: word <> '') = $header from staged
        where list_contains($header, trim(c0)) and list_has_all({words}, $header)""",
        {"header": [name for name in raw.header if name]},
    ).fetchall()
    if reordered := [line for line, is_same in found if not is_same]:
        raise second_header_error(min(reordered))
    return [line for line, _ in found]
