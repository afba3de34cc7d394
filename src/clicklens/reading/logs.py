"""The kinds of log: views, clicks, applications, counts and jobs. A stream holds several."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from clicklens.reading.connection import prepare
from clicklens.reading.counts import allow_omitted_clicks, apply_count_rules
from clicklens.reading.formats.nested import Selection, stage_cells
from clicklens.reading.formats.opening import open_table
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.report import Report
from clicklens.reading.schema.events import in_stream
from clicklens.reading.schema.headers import PARTITION, plain_name
from clicklens.reading.schema.kinds import APPLICATIONS, COUNTS, EVENT_KINDS, LOGS, VIEWS, TableKind
from clicklens.reading.schema.layouts import find_layout
from clicklens.reading.schema.log_kind import (
    check_one_application_a_row,
    kind_of_log,
    may_be_stream,
)
from clicklens.reading.schema.mapping import ColumnMap, header_scorer
from clicklens.reading.schema.names import date_in_name, kind_in_name, partitions_of
from clicklens.reading.streams.classifier import Classifier
from clicklens.reading.streams.parts import PLACE_IN, parts_of
from clicklens.reading.streams.records import store_records
from clicklens.reading.values.conversion import REJECTS, convert
from clicklens.settings import Settings
from clicklens.sql import query

ROWS = "log_rows"
_ANY_LOG = (*LOGS, in_stream(VIEWS))


@dataclass(frozen=True)
class Log:
    """`tables` and `rejects` name temporary relations. The next read replaces them."""

    report: Report
    tables: Mapping[str, str]  # by kind of row
    rejects: str = REJECTS

    @property
    def kind(self) -> str:
        return self.report.kind

    @property
    def rows(self) -> str:
        """The relation of a file that holds one kind of row."""
        return self.tables[self.kind]


def read_log(
    connection: DuckDBPyConnection,
    path: Path,
    settings: Settings,
    kind: TableKind | str | None = None,
) -> Log:
    """Read one file, as the `kind` that its columns and name show unless one is given."""
    if isinstance(kind, str):  # "events" gives None, since a stream is found by its columns
        kind = {one.name: one for one in LOGS}.get(kind)
    prepare(connection, settings)
    score_header = header_scorer([kind] if kind else _ANY_LOG, settings)
    with open_table(connection, path, score_header, settings.encoding) as raw:
        add_partitions(raw, path)
        if kind in (None, *EVENT_KINDS.values()) and may_be_stream(raw, path, settings):
            records = store_records(connection, raw, settings)
            classifier = Classifier(
                records, settings.events, kind.name if kind else kind_in_name(path)
            )
            if classifier.is_stream:
                return _read_stream(connection, classifier, path, settings)
        table = _with_layout(connection, raw, settings)
        kind = kind or kind_of_log(table, path, settings)
        chosen = settings.columns_for(kind.name)
        if kind is COUNTS:
            allow_omitted_clicks(table, chosen)
        if kind is APPLICATIONS:
            check_one_application_a_row(table, chosen)
        columns = ColumnMap.of(kind, table, chosen, settings.context_columns)
        return Log(*_read_table(connection, columns, path, settings))


def add_partitions(raw: RawTable, path: Path) -> None:
    """Folders such as `state=TX/` are columns, unless the file has a column of that name."""
    own = set(map(plain_name, raw.header))
    found = partitions_of(path).items()
    raw.constants = {f"{name}{PARTITION}": value for name, value in found if name not in own}


def _with_layout(connection: DuckDBPyConnection, raw: RawTable, settings: Settings) -> RawTable:
    """A table that is no stream, with the columns that its layout adds, if it has a layout."""
    layout = find_layout(raw.names, raw.facts.format)
    if layout is None or layout.is_stream:
        return raw
    cells = stage_cells(connection, raw)
    origins = layout.origins(list(cells), settings)
    table = Selection(*layout.apply(cells, settings), raw.facts, origins)
    table.has_skippable_rows = raw.has_skippable_rows
    return table


def _read_table(
    connection: DuckDBPyConnection, columns: ColumnMap, path: Path, settings: Settings
) -> tuple[Report, dict[str, str]]:
    """The report, and the relation of each kind of row."""
    report, tables = convert(connection, columns, settings), {columns.kind.name: ROWS}
    if columns.kind is COUNTS:
        report = apply_count_rules(connection, report)
    named = f"'{day}'" if (day := date_in_name(path)) else "null"
    connection.execute(f"create or replace temp macro date_in_name() as {named}::timestamptz")
    is_listed = report.columns.get("position", "").startswith(PLACE_IN)
    connection.execute(f"set variable is_listed = {is_listed}")
    connection.execute(f"create or replace temp view {ROWS} as {query(f'reading/{report.kind}')}")
    if report.kind == "clicks" and "applied" in columns.places:
        # Such a click is also an application, which counts as a further row read.
        connection.execute(
            f"""create or replace temp view applied_clicks as
            with typed_rows as (from temp.typed_rows where applied)
            {query("reading/applications")}"""
        )
        [(count,)] = connection.execute("select count(*) from applied_clicks").fetchall()
        more = {"read": report.read + count, "loaded": report.loaded + count}
        return report.model_copy(update=more), tables | {"applications": "applied_clicks"}
    return report, tables


def _read_stream(
    connection: DuckDBPyConnection, classifier: Classifier, path: Path, settings: Settings
) -> Log:
    classifier.check_readable()
    rejects = "stream_rejects"
    connection.execute(
        f"create or replace temp table {rejects} (line int8, reason text, text text)"
    )
    reports, tables = [], {}
    for columns in parts_of(connection, classifier, settings):
        report, own = _read_table(connection, columns, path, settings)
        reports.append(report)
        for kind, rows in own.items():
            if kind in tables:
                connection.execute(f"insert into log_{kind} from {rows}")
            else:
                connection.execute(f"create or replace temp table log_{kind} as from {rows}")
            tables[kind] = f"log_{kind}"
        connection.execute(f"insert into {rejects} from {REJECTS}")
    return Log(classifier.report(reports), tables, rejects)
