"""The four kinds of log: views, clicks, counts and jobs."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.opening import open_table
from clicklens.reading.report import SHOWN, Report, lines, rows
from clicklens.reading.rules import Rules
from clicklens.reading.schema.kinds import COUNTS, LOGS, TableKind
from clicklens.reading.schema.log_kind import kind_of_log
from clicklens.reading.schema.mapping import ColumnMap, recogniser
from clicklens.reading.schema.names import date_in_name
from clicklens.reading.values.conversion import REJECTS, convert
from clicklens.settings import Settings
from clicklens.sql import query

ROWS = "log_rows"


@dataclass(frozen=True)
class Log:
    """`rows` and `rejects` name temporary relations. They last until the next read."""

    report: Report
    rows: str = ROWS
    rejects: str = REJECTS

    @property
    def kind(self) -> str:
        return self.report.kind

    @property
    def tables(self) -> dict[str, str]:
        """The relation of each kind of row that the file holds."""
        return {self.kind: self.rows}


def read_log(
    connection: DuckDBPyConnection, path: Path, settings: Settings, kind: TableKind | None = None
) -> Log:
    """Read one file, as the `kind` that its columns and name show unless one is given."""
    rules = Rules.of(settings)
    rules.prepare(connection)
    recognise = recogniser([kind] if kind else LOGS, settings)
    with open_table(connection, path, recognise, settings.encoding) as raw:
        kind = kind or kind_of_log(raw, path, settings)
        columns = ColumnMap.of(kind, raw, settings.columns_for(kind.name), settings.context_columns)
        report = convert(connection, raw, columns, rules)
    define_rows(connection, kind, path)
    return Log(_capped(connection, report) if kind is COUNTS else report)


def define_rows(connection: DuckDBPyConnection, kind: TableKind, path: Path) -> None:
    named = f"'{day}'" if (day := date_in_name(path)) else "null"
    connection.execute(f"create or replace temp macro date_in_name() as {named}::timestamptz")
    connection.execute(f"create or replace temp view {ROWS} as {query(f'reading/{kind.name}')}")


def _capped(connection: DuckDBPyConnection, report: Report) -> Report:
    [(count, first)] = connection.execute(
        f"select count(*), min(line, {SHOWN}) from typed_rows where clicks > views"
    ).fetchall()
    if not count:
        return report
    return report.noting(
        f"Clicks were capped at views in {rows(count)}: {lines(first, count)}.",
        capped=count,
        capped_lines=first,
    )
