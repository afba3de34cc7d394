"""The tables of views, clicks and jobs that a stream's records make."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.nested import Selection, members_of
from clicklens.reading.formats.raw_table import RawTable, literal
from clicklens.reading.schema.events import entry_fields, in_stream
from clicklens.reading.schema.kinds import CLICKS, JOBS, NO_COLUMN, VIEWS, TableKind
from clicklens.reading.schema.mapping import lacking
from clicklens.reading.streams.records import StoredRecords
from clicklens.reading.streams.sorting import Sorting
from clicklens.settings import Settings


class StreamPart(NamedTuple):
    kind: TableKind
    raw: RawTable
    columns: Mapping[str, str]  # field to header, as in the settings


def parts_of(
    connection: DuckDBPyConnection, sorting: Sorting, settings: Settings
) -> Iterator[StreamPart]:
    records, malformed = sorting.records, "or fault is not null"  # the first part rejects those
    for kind, is_listed in product((VIEWS, CLICKS, JOBS), (True, False)):
        sorts = [
            s for s in records.counts if s.is_listed == is_listed and sorting.kind_of(s) is kind
        ]
        if not sorts:
            continue
        names = ", ".join(literal(sort.name) for sort in sorts)
        is_whole = "has_job and has_title" if kind is JOBS else "has_job"
        wanted = f"fault is null and name in ({names}) and is_listed = {is_listed} and {is_whole}"
        rows, malformed = f"(from records where ({wanted}) {malformed})", ""
        chosen = settings.columns_for(kind.name)
        if kind is JOBS:
            yield _jobs(records, rows, chosen)
        elif is_listed:
            yield _entries(connection, records, rows, kind, settings)
        else:
            raw = Selection(_own_columns(records), rows, records.raw.layout)
            yield StreamPart(in_stream(kind, raw.header), raw, chosen)


def _entries(
    connection: DuckDBPyConnection,
    records: StoredRecords,
    pages: str,
    kind: TableKind,
    settings: Settings,
) -> StreamPart:
    """A row for each entry of each list. What an entry says overrides what its page says."""
    results, chosen = records.headers.results or "", settings.columns_for(kind.name)
    rows = f"""(
        select *, unnest(entries) as entry, generate_subscripts(entries, 1) as place
        from (select *, coalesce(entries_of({records.columns[results]}), [null]) as entries
            from {pages})
    )"""
    members = members_of(connection, rows, "entry")
    for name in sorted(members.keys() & {"job", "item", "ad", "_source"}):  # which may be objects
        if inner := members_of(connection, rows, f"json_extract(entry, '/{name}')"):
            del members[name]
            members |= {f"{name}.{key}": cell for key, cell in inner.items()}
    entry = {f"{results}[].{name}": cell for name, cell in members.items()}
    own = {field: list(entry)[at] for field, at in entry_fields(list(members), chosen).items()}
    columns = _own_columns(records) | entry
    if not members:
        own["job_id"] = f"{results}[]"
        columns[own["job_id"]] = "json_member(entry, '')"
    elif "job_id" not in own:
        raise lacking(kind, ["job_id"], Selection(columns, rows, records.raw.layout))
    if "position" not in own:
        own["position"] = f"place in {results}"
        columns[own["position"]] = f"(place - 1 + {settings.first_position})::varchar"
    if "clicked" not in own and (clicked := records.headers.clicked):
        own["clicked"] = clicked
        columns[clicked] = f"is_among({columns[own['job_id']]}, {columns[clicked]}, line)"
    own = {field: header for field, header in own.items() if chosen.get(field) != NO_COLUMN}
    raw = Selection(columns, rows, records.raw.layout)
    return StreamPart(in_stream(kind, raw.header, is_page=True), raw, chosen | own)


def _jobs(records: StoredRecords, rows: str, chosen: Mapping[str, str]) -> StreamPart:
    columns = {
        header.removeprefix("fields."): column
        for header, column in records.columns.items()
        if header.startswith("fields.") or header in (records.headers.job, "timestamp")
    }
    kind = JOBS.also_called({"job_id": "item", "updated_at": "timestamp"})
    return StreamPart(kind, Selection(columns, rows, records.raw.layout), chosen)


def _own_columns(records: StoredRecords) -> dict[str, str]:
    """Those that are left for the fields of views and clicks."""
    headers = records.headers
    columns = {
        header: column
        for header, column in records.columns.items()
        if header != headers.results and header not in headers.names
    }
    if len(headers.users) == 2:  # a visitor who has not signed in has only the browser's id
        user, visitor = headers.users
        columns[user] = f"coalesce(nullif({columns[user]}, ''), {columns[visitor]})"
    return columns
