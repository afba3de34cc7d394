"""The tables of views, clicks, applications and jobs that a stream's records make."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.nested import members_of
from clicklens.reading.formats.raw_table import literal
from clicklens.reading.schema.events import entry_fields, in_stream
from clicklens.reading.schema.headers import without_envelope
from clicklens.reading.schema.kinds import EVENT_KINDS, JOBS, NO_COLUMN, TITLE, TableKind
from clicklens.reading.schema.mapping import ColumnMap, missing_column_error
from clicklens.reading.streams.classifier import Classifier
from clicklens.reading.streams.records import StoredRecords
from clicklens.settings import Settings

PLACE_IN = "place in "  # starts the header of positions that are only places in a list


def parts_of(
    connection: DuckDBPyConnection, classifier: Classifier, settings: Settings
) -> Iterator[ColumnMap]:
    records = classifier.records
    malformed = "or fault is not null"  # the first part alone rejects the malformed records
    for kind, has_list in product((*EVENT_KINDS.values(), JOBS), (True, False)):
        groups = [
            group
            for group in records.counts
            if group.has_list == has_list and classifier.kind_of(group) is kind
        ]
        if not groups:
            continue
        events = ", ".join(f"({literal(one.name)}, {literal(one.counts_as)})" for one in groups)
        is_alike = f"(name, counts_as) in ({events}) and has_list = {has_list}"
        wanted = f"fault is null and {is_alike} and has_job"
        rows, malformed = f"(from records where ({wanted}) {malformed})", ""
        chosen = settings.columns_for(kind.name)
        if kind is JOBS:
            yield _jobs(records, rows, chosen)
        elif has_list:
            yield _entries(connection, records, rows, kind, settings)
        else:
            raw = records.table(_own_columns(records), rows)
            yield ColumnMap.of(in_stream(kind), raw, chosen, settings.context_columns)


def _entries(
    connection: DuckDBPyConnection,
    records: StoredRecords,
    pages: str,
    kind: TableKind,
    settings: Settings,
) -> ColumnMap:
    """A row for each entry of each list. What an entry says overrides what its page says."""
    results, chosen = records.headers.results or "", settings.columns_for(kind.name)
    list_name = records.as_in_file(results)
    rows = f"""(
        select *, unnest(entries) as entry, generate_subscripts(entries, 1) as ordinal
        from (select *, coalesce(entries_of({records.columns[results]}), [null]) as entries
            from {pages})
    )"""
    members = members_of(connection, rows, "entry")
    for name in sorted(members.keys() & {"job", "item", "ad", "_source"}):  # which may be objects
        if inner := members_of(connection, rows, f"json_extract(entry, '/{name}')"):
            del members[name]
            members |= {f"{name}.{key}": cell for key, cell in inner.items()}
    entry = {f"{list_name}[].{name}": cell for name, cell in members.items()}
    own = {field: list(entry)[at] for field, at in entry_fields(list(members), chosen).items()}
    columns = _own_columns(records) | entry
    if not members:
        own["job_id"] = f"{list_name}[]"
        columns[own["job_id"]] = "json_member(entry, '')"
    elif "job_id" not in own:
        raise missing_column_error(kind, ["job_id"], records.table(columns, rows))
    offset = f"coalesce({columns.get('list_offset', 'null')}::integer, 0)"
    place = f"({offset} + ordinal - 1 + {settings.first_position})::varchar"
    if header := own.get("position"):
        is_stated = f"bool_or(plain_id({columns[header]}) is not null) over (partition by line)"
        columns[header] = f"if({is_stated}, {columns[header]}, {place})"
    else:
        own["position"] = PLACE_IN + list_name
        columns[own["position"]] = place
    for outcome, header in records.headers.outcomes.items():
        if header and outcome not in own:
            own[outcome] = header
            # A page's list is parsed once and joined, so the work grows only with its length.
            named = f"select line, unnest(ids_in({columns[header]})) as id from {pages}"
            is_named = f"(line, {columns[own['job_id']]}) in (select (line, id) from ({named}))"
            names_any = f"line in (select line from ({named}))"
            columns[header] = f"is_among({is_named}, {names_any}, line)"
    own = {field: header for field, header in own.items() if chosen.get(field) != NO_COLUMN}
    raw = records.table(columns, rows)
    return ColumnMap.of(in_stream(kind, is_page=True), raw, chosen | own, settings.context_columns)


def _jobs(records: StoredRecords, rows: str, chosen: Mapping[str, str]) -> ColumnMap:
    """A job's fields are in its event's envelope. The event's time is when the job was updated.

    An event may give only the fields that have changed, so it needs no title.
    """
    columns = {
        without_envelope(header): column
        for header, column in records.columns.items()
        if header != without_envelope(header) or header in (records.headers.job, "timestamp")
    }
    kind = replace(JOBS, required=JOBS.required[:1], optional=(TITLE, *JOBS.optional))
    kind = kind.also_called({"updated_at": "timestamp"})
    return ColumnMap.of(kind, records.table(columns, rows), chosen)


def _own_columns(records: StoredRecords) -> dict[str, str]:
    """The columns that may hold fields of views and clicks."""
    headers = records.headers
    taken = {headers.results, *records.origins.get("results", ()), *headers.names}
    columns = {header: column for header, column in records.columns.items() if header not in taken}
    if len(headers.users) == 2:  # a visitor who has not signed in has only the browser's id
        user, visitor = headers.users
        columns[user] = f"coalesce(plain_text({columns[user]}), {columns[visitor]})"
    return columns
