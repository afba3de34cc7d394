"""A stream's records, in the temporary table `records`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.nested import stage_cells
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import second_header
from clicklens.reading.schema.events import StreamHeaders
from clicklens.sql import query


class RecordSort(NamedTuple):
    """What decides how a record is read."""

    name: str  # of the event, or empty
    is_listed: bool  # whether it has a list of jobs in place of one job
    has_job: bool
    has_title: bool


@dataclass(frozen=True)
class StoredRecords:
    raw: RawTable
    headers: StreamHeaders
    columns: Mapping[str, str]  # each header's column in `records`
    counts: Mapping[RecordSort, int]  # of the well-formed records
    skipped_lines: list[int]


def store_records(
    connection: DuckDBPyConnection, raw: RawTable, chosen: Mapping[str, str]
) -> StoredRecords:
    connection.execute(query("reading/nested_macros"))
    cells = stage_cells(connection, raw)
    columns = {header: f"r{place}" for place, header in enumerate(cells)}
    headers = StreamHeaders.of(list(cells), chosen)

    def column(header: str | None) -> str:
        return columns[header] if header else "null::varchar"

    names = "".join(f"event_name({column(header)}), " for header in headers.names)
    opened = ", ".join(f"{cell} as {columns[header]}" for header, cell in cells.items())
    is_blank = f"trim(concat({', '.join(raw.cells)})) = ''"
    connection.execute(
        f"""create or replace temp view opened as
        select *, coalesce({names} '') as name, {column(headers.job)} as single_job,
            {column(headers.results)} as results, {column(headers.title)} as title
        from (select line, fault, text, {is_blank} as is_blank, {opened} from staged)"""
    )
    skipped_lines = _repeated_headers(connection, raw)
    connection.execute(query("reading/records"), {"skipped": skipped_lines})
    sorts = connection.execute(query("reading/record_sorts")).fetchall()
    counts = {RecordSort(*sort): count for *sort, count in sorts}
    return StoredRecords(raw, headers, columns, counts, skipped_lines)


def _repeated_headers(connection: DuckDBPyConnection, raw: RawTable) -> list[int]:
    """Their lines, in files that were joined end to end."""
    words = f"[{', '.join(raw.cells)}].list_transform(lambda cell: trim(cell))"
    found = connection.execute(
        f"""select line, {words}.list_filter(lambda word: word <> '') = $header from staged
        where list_contains($header, trim(c0)) and list_has_all({words}, $header)""",
        {"header": [name for name in raw.header if name]},
    ).fetchall()
    if reordered := [line for line, is_same in found if not is_same]:
        raise second_header(min(reordered))
    return [line for line, _ in found]
