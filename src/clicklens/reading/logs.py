"""The four kinds of log: views, clicks, counts and jobs."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from clicklens.reading.conversion import REJECTS, convert
from clicklens.reading.kinds import CLICKS, COUNTS, JOBS, LOGS, VIEWS, Kind
from clicklens.reading.mapping import ColumnMap, lacking, recogniser
from clicklens.reading.names import date_in_name, kind_in_name, words_in
from clicklens.reading.opening import open_source
from clicklens.reading.refusal import Refusal
from clicklens.reading.report import SHOWN, Report, lines, rows
from clicklens.reading.rules import Rules
from clicklens.reading.source import Source
from clicklens.settings import Settings
from clicklens.sql import query

ROWS = "log_rows"


@dataclass(frozen=True)
class Log:
    """`rows` and `rejects` name temporary relations, which last until the connection's next read."""

    report: Report
    rows: str = ROWS
    rejects: str = REJECTS

    @property
    def kind(self) -> str:
        return self.report.kind


def read_log(
    connection: DuckDBPyConnection, path: Path, settings: Settings, kind: Kind | None = None
) -> Log:
    """Read one file, as the `kind` that its columns and name show unless one is given."""
    rules = Rules.of(settings)
    rules.prepare(connection)
    recognise = recogniser([kind] if kind else LOGS, settings)
    with open_source(connection, path, recognise, settings.encoding) as source:
        kind = kind or _kind_of(source, path, settings)
        columns = ColumnMap.of(kind, source, settings.columns_for(kind.name))
        report = convert(connection, source, columns, rules)
    define_rows(connection, kind, path)
    return Log(_capped(connection, report) if kind is COUNTS else report)


def define_rows(connection: DuckDBPyConnection, kind: Kind, path: Path) -> None:
    named = f"'{day}'" if (day := date_in_name(path)) else "null"
    connection.execute(f"create or replace temp macro date_in_name() as {named}::timestamptz")
    connection.execute(f"create or replace temp view {ROWS} as {query(f'reading/{kind.name}')}")


def _kind_of(source: Source, path: Path, settings: Settings) -> Kind:
    places = {kind: kind.match(source.header, settings.columns_for(kind.name)) for kind in LOGS}
    fits = {kind for kind in LOGS if not kind.missing(places[kind])}
    named = {"views": VIEWS, "clicks": CLICKS}.get(kind_in_name(path) or "")
    words = set(words_in(path.name.partition(".")[0]))
    if JOBS in fits and words == {"jobs"}:
        return JOBS
    if COUNTS in fits:
        return COUNTS
    # Rows that hold a count are no single events, whatever else they have.
    events = {place for kind in (VIEWS, CLICKS) for place in places[kind].values()}
    has_count = any(
        places[COUNTS].get(name, -1) not in {-1, *events} for name in ("views", "clicks")
    )
    if fits & {VIEWS, CLICKS} and not has_count:
        if VIEWS in fits and "clicked" in places[VIEWS]:
            return VIEWS
        if named in fits:
            return named
    has_event_fields = bool(places[VIEWS].keys() & {"view_id", "user_agent", "clicked"})
    if JOBS in fits and not (named or has_event_fields):
        return JOBS
    if fits & {VIEWS, CLICKS} and not has_count and not named:
        raise Refusal(
            "its columns fit both views and clicks. "
            'Put "views" or "clicks" in the name of the file or of its folder.'
        )
    nearest = COUNTS if has_count else named or min(LOGS, key=lambda k: _distance(k, places[k]))
    if missing := nearest.missing(places[nearest]):
        raise lacking(nearest, missing, source)
    return nearest


def _distance(kind: Kind, places: dict[str, int]) -> tuple[int, int, bool]:
    return -len(places), len(kind.missing(places)), kind is not JOBS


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
