"""Reads any input file for `check`, in the same way as the command that would use it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from clicklens.reading.connection import open_standalone, temporary_connection
from clicklens.reading.formats.opening import tables_in
from clicklens.reading.logs import add_partitions, read_log
from clicklens.reading.numbers import read_numbers
from clicklens.reading.ratings import is_ratings_name, read_ratings, read_scores
from clicklens.reading.report import Report
from clicklens.reading.schema.kinds import CLOSINGS, LOGS, RATINGS, SCORES
from clicklens.reading.schema.layouts import find_layout
from clicklens.reading.schema.log_kind import may_be_stream
from clicklens.reading.schema.mapping import header_scorer
from clicklens.reading.schema.names import kind_in_name, words_in
from clicklens.settings import Settings

_HIDDEN = "(hidden)"
# Python has its own zone database, which may give a time another offset than it was read with.
_AS_READ = '* replace ("timestamp"::varchar as "timestamp")'


@dataclass(frozen=True)
class Inspection:
    report: Report
    rows: list[dict[str, Any]]  # the first ones, without user ids


def inspect_file(path: Path, settings: Settings, kind: str | None, count: int) -> Inspection:
    """`kind` is that of a log, or ratings, scores or numbers; None detects it."""
    kind = kind or _kind_of(path, settings)
    if kind == "numbers":
        numbers = read_numbers(path, settings)
        first = numbers.values[:count].tolist()
        return Inspection(
            numbers.report, [dict(zip(numbers.columns, r, strict=True)) for r in first]
        )
    if kind in ("ratings", "scores"):
        table = read_ratings(path, settings) if kind == "ratings" else read_scores(path, settings)
        return Inspection(table.report, table.rows.slice(0, count).to_pylist())
    with temporary_connection(settings) as connection:
        log = read_log(connection, path, settings, kind)
        rows = [
            ({"kind": name} if [*log.tables] != [log.kind] else {}) | _shown(row, log.report)
            for name, table in log.tables.items()
            for row in connection.sql(f"select {_AS_READ} from {table} order by line limit {count}")
            .to_arrow_table()
            .to_pylist(maps_as_pydicts="strict")
        ]
    return Inspection(log.report, rows)


def _shown(row: dict[str, Any], report: Report) -> dict[str, Any]:
    row["timestamp"] = row["timestamp"] and datetime.fromisoformat(row["timestamp"])
    names = {"line", "day", *report.columns}
    if names & {one.name for one in CLOSINGS}:
        names.add("closed_at")
    if "title" in row and report.other_columns:
        names.add("extras")
    return {
        name: _HIDDEN if name == "user_id" and value else value
        for name, value in row.items()
        if name in names or (name == "context" and value)
    }


def _kind_of(path: Path, settings: Settings) -> str:
    """Every kind of log gives "log". `read_log` tells them apart, or says what is missing."""
    if path.is_dir() or len(tables_in(path) or ()) > 1 or is_ratings_name(path.name):
        return "ratings"
    kinds = (*LOGS, RATINGS, SCORES)
    with open_standalone(path, header_scorer(kinds, settings), settings) as (_, raw):
        add_partitions(raw, path)
        header = raw.names
        layout = find_layout(header, raw.facts.format)
        is_log = (layout and not layout.is_stream) or may_be_stream(raw, path, settings)
    places = {kind: kind.match(header, settings.columns_for(kind.name)) for kind in kinds}
    fits = {kind for kind in kinds if not kind.missing(places[kind])}
    is_named_log = bool(kind_in_name(path) or {"jobs", "counts"} & set(words_in(path.name)))
    if not (is_named_log and fits & set(LOGS)):
        if SCORES in fits and "rating" not in header[places[SCORES]["score"]].lower():
            return "scores"
        if RATINGS in fits:
            return "ratings"
    if (
        is_log
        or is_named_log
        or any(len(places[kind]) > 1 or "title" in places[kind] for kind in LOGS)
    ):
        return "log"
    return "ratings" if len(places[RATINGS]) > 1 else "numbers"
