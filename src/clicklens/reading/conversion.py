"""Cells of text into typed rows and rejects, with every row accounted for.

The one pass over the file converts the plain spellings. Only a row with some other spelling keeps
its cells, and only such rows are looked at again, so a clean file costs nothing more.
"""

import json
from dataclasses import asdict
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.reading.kinds import FRACTIONS, MOMENTS, Field, Type
from clicklens.reading.mapping import SQL_TYPES, ColumnMap
from clicklens.reading.numerals import Unreadable
from clicklens.reading.report import SHOWN, Example, Report
from clicklens.reading.rules import Rules
from clicklens.reading.source import Source
from clicklens.reading.spellings import Conventions, Value
from clicklens.sql import query

REJECTS = "log_rejects"

_BATCH = 200_000
_NO_VERDICTS = """create or replace temp table verdicts as
    select *, '' as verdict, '' as reason, '' as culprit from staged limit 0"""


def convert(
    connection: DuckDBPyConnection, source: Source, columns: ColumnMap, rules: Rules
) -> Report:
    """Leave `typed_rows` (`line` and each field of the kind) and `log_rejects` on the connection."""
    source.stage(connection, columns.projection(source, rules))
    tally = _tally(connection, columns)
    conventions = None
    if tally["doubtful"]:
        conventions = _respell(connection, source, columns, rules)
        parameters = {"header": source.header, "separator": source.layout.separator or ","}
        connection.execute(query("reading/verdicts"), parameters)
    else:
        connection.execute(_NO_VERDICTS)
    _publish(connection, columns, has_verdicts=bool(tally["doubtful"]))
    report = _account(connection, source, columns, tally, conventions)
    rules.check_rejects(report)
    return report


def _tally(connection: DuckDBPyConnection, columns: ColumnMap) -> dict[str, int]:
    moments = [f'"{f.name}" is not null' for f in columns.fields if f.type in MOMENTS]
    ids = [
        f"suffix(\"{f.name}\", '.0')"
        for f in columns.fields
        if f in columns.kind.required and f.type is Type.ID
    ]
    conditions = {
        "doubtful": "is_doubtful",
        "loaded": "not is_doubtful and not is_crawler",
        "filtered": "not is_doubtful and is_crawler",
        "iso": f"({' or '.join(moments or ['false'])}) and not is_epoch",
        "epoch": f"({' or '.join(moments or ['false'])}) and is_epoch",
        "float_ids": " or ".join(ids or ["false"]),
    }
    counts = ", ".join(f"count(*) filter ({condition})" for condition in conditions.values())
    [row] = connection.execute(f"select {counts} from scanned").fetchall()
    return dict(zip(conditions, row, strict=True))


def _respell(
    connection: DuckDBPyConnection, source: Source, columns: ColumnMap, rules: Rules
) -> Conventions:
    """Define `respelled`: the doubtful rows with their values filled in, or their first problem."""
    cells = {
        field: f"nullif(tidied({columns.cell(field, lambda at: f'cells[{at + 1}]')}), '')"
        for field in columns.fields
        if field.type is not Type.TEXT
    }
    texts = {field: _spellings(connection, field, cell) for field, cell in cells.items()}
    points = _count_points(connection, columns) if any(texts.values()) else 0
    conventions = Conventions.settle(texts, rules, source.layout.separator, points)
    values, problems, joins = [], [], []
    for field, cell in cells.items():
        name, table = f'staged."{field.name}"', f"spelled_{field.name}"
        _store_readings(connection, table, field, texts[field], conventions)
        value = f"coalesce({name}, {table}.value)"
        values.append(f'{value} as "{field.name}"')
        joins.append(f"left join {table} on {table}.spelling = if({name} is null, {cell}, null)")
        problem = f"{{'reason': {table}.reason, 'cell': {table}.spelling}}"
        problems.append(f"when {table}.reason is not null then {problem}")
        if field in columns.kind.required:
            problem = f"{{'reason': '{field.name} is missing', 'cell': {table}.spelling}}"
            problems.append(f"when {value} is null then {problem}")
    replaced = f"replace ({', '.join(values)})" if values else ""
    connection.execute(
        f"""create or replace temp view respelled as
        select staged.* {replaced},
            case {" ".join(problems)} when false then {{'reason': '', 'cell': ''}} end as problem
        from staged {" ".join(joins)}
        where is_doubtful"""
    )
    return conventions


def _spellings(connection: DuckDBPyConnection, field: Field, cell: str) -> list[str]:
    found = connection.execute(
        f"""select distinct {cell} from staged
        where is_doubtful and fault is null and "{field.name}" is null"""
    )
    return [text for (text,) in found.fetchall() if text]


def _count_points(connection: DuckDBPyConnection, columns: ColumnMap) -> int:
    names = [f'"{field.name}"' for field in columns.fields if field.type in FRACTIONS]
    counts = [f"count(distinct {name}) filter ({name} <> trunc({name}))" for name in names]
    [(points,)] = connection.execute(
        f"select {' + '.join(counts or ['0'])} + 0 * count(*) from scanned"
    ).fetchall()
    return int(points)


def _store_readings(
    connection: DuckDBPyConnection,
    table: str,
    field: Field,
    texts: list[str],
    conventions: Conventions,
) -> None:
    def reading(text: str) -> dict[str, Value]:
        try:
            return {"spelling": text, "value": conventions.read(text, field.type)}
        except Unreadable as cause:
            return {"spelling": text, "reason": f"{field.name} {cause}"}

    types = {"spelling": "varchar", "value": SQL_TYPES[field.type], "reason": "varchar"}
    declared = ", ".join(f"{name} {type_}" for name, type_ in types.items())
    connection.execute(f"create or replace temp table {table} ({declared})")
    for start in range(0, len(texts), _BATCH):
        batch = json.dumps([reading(text) for text in texts[start : start + _BATCH]], default=str)
        connection.execute(
            f"insert into {table} select unnest(from_json($batch, $types), recursive := true)",
            {"batch": batch, "types": json.dumps([types])},
        )


def _publish(connection: DuckDBPyConnection, columns: ColumnMap, *, has_verdicts: bool) -> None:
    names = ["line"]
    for field in columns.kind.fields:
        name = f'"{field.name}"'
        if field not in columns.fields:
            names.append(f"null::{SQL_TYPES[field.type]} as {name}")
        elif field.type is Type.FLAG:  # a view whose `clicked` is empty was not clicked
            names.append(f"coalesce({name}, false) as {name}")
        elif field.name != "user_agent":
            names.append(name)
    if columns.kind.keeps_extras:
        names.append("extras" if columns.extras else "map()::map(varchar, varchar) as extras")
    select = f"select {', '.join(names)}"
    rows = f"{select} from staged where not is_doubtful and not is_crawler"
    if has_verdicts:
        rows += f" union all {select} from verdicts where verdict = 'loaded'"
    connection.execute(f"create or replace temp view typed_rows as {rows}")
    connection.execute(
        f"""create or replace temp view {REJECTS} as
        select line, reason, text from verdicts where verdict = 'rejected'"""
    )


def _account(
    connection: DuckDBPyConnection,
    source: Source,
    columns: ColumnMap,
    tally: dict[str, int],
    conventions: Conventions | None,
) -> Report:
    def fetch(name: str) -> list[Any]:
        return connection.execute(query(name), {"shown": SHOWN}).fetchall()

    counts = {"loaded": tally["loaded"], "filtered": tally["filtered"], "rejected": 0}
    layout = asdict(source.layout)
    skipped_lines = layout.pop("skipped_lines")
    skipped, reasons, examples = len(skipped_lines), {}, []
    for verdict, reason, count, first in fetch("reading/verdict_counts") if conventions else ():
        if verdict == "skipped":
            skipped += count
            skipped_lines += [line for line, _ in first]
            continue
        counts[verdict] += count
        if verdict == "rejected":
            reasons[reason] = count
            examples += [(rank, line, reason, cell) for rank, (line, cell) in enumerate(first)]
    is_private = "user_id" in columns.places
    formats = {"ISO 8601"} if tally["iso"] else set()
    formats |= {"epoch"} if tally["epoch"] else set()
    has_numbers = any(field.type in (Type.COUNT, *FRACTIONS) for field in columns.fields)
    report = Report(
        kind=columns.kind.name,
        columns=columns.headers,
        other_columns=list(columns.others.values()),
        date_formats=sorted(formats | (conventions.date_formats if conventions else set())),
        decimal_mark=(conventions.decimal_mark if conventions else ".") if has_numbers else None,
        read=sum(counts.values()),
        skipped=skipped,
        skipped_lines=sorted(skipped_lines)[:SHOWN],
        reasons=reasons,
        examples=[
            Example(line=line, reason=reason, value=None if is_private else cell)
            for _, line, reason, cell in sorted(sorted(examples)[:SHOWN], key=lambda one: one[1])
        ],
        **counts,
        **layout,
    ).explained()
    if tally["float_ids"]:
        return report.noting(
            "Some ids end in .0, as ids do that were saved as numbers. "
            "They are kept as typed: 7.0 is not 7."
        )
    return report
