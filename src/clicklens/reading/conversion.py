"""Cells of text into typed rows and rejects.

The one pass over the file converts the plain spellings. Only a row with some other spelling keeps
its cells, and only such doubtful rows are looked at again, so a clean file costs nothing more.
"""

import json

from duckdb import DuckDBPyConnection

from clicklens.reading.accounting import account
from clicklens.reading.kinds import FRACTIONS, Field, Type
from clicklens.reading.mapping import SQL_TYPES, ColumnMap
from clicklens.reading.numerals import Unreadable
from clicklens.reading.refusal import Refusal
from clicklens.reading.report import Report
from clicklens.reading.rules import Rules
from clicklens.reading.source import Source
from clicklens.reading.spellings import Conventions, Value
from clicklens.sql import query

REJECTS = "log_rejects"

_BATCH = 200_000


def convert(
    connection: DuckDBPyConnection, source: Source, columns: ColumnMap, rules: Rules
) -> Report:
    """Define `typed_rows`, with `line` and each field of the kind, and `log_rejects`."""
    source.stage(connection, columns.projection(source, rules))
    select = f"select {', '.join(_output(columns))}"
    rows = f"{select} from staged where not is_doubtful and not is_crawler"
    rejects = "select line, fault as reason, text from staged limit 0"
    conventions = None
    if connection.execute("select 1 from staged where is_doubtful limit 1").fetchall():
        conventions = _respell(connection, source, columns, rules)
        parameters = {
            "header": source.header,
            "separator": source.layout.separator or ",",
            "has_asides": source.has_asides,
        }
        connection.execute(query("reading/verdicts"), parameters)
        _check_one_order(connection)
        rows += f" union all {select} from verdicts where verdict = 'loaded'"
        rejects = "select line, reason, text from verdicts where verdict = 'rejected'"
    connection.execute(f"create or replace temp view typed_rows as {rows}")
    connection.execute(f"create or replace temp view {REJECTS} as {rejects}")
    report = account(connection, source, columns, conventions)
    rules.check_rejects(report, [field.name for field in columns.kind.optional])
    return report


def _check_one_order(connection: DuckDBPyConnection) -> None:
    found = connection.execute("select min(line) from verdicts where verdict = 'reordered'")
    if line := found.fetchall()[0][0]:
        raise Refusal(
            f"line {line} is a second header, with other columns or another order. "
            "Split the file there."
        )


def _output(columns: ColumnMap) -> list[str]:
    names = ["line"]
    for field in columns.kind.fields:
        if field not in columns.fields:
            names.append(f"null::{SQL_TYPES[field.type]} as {field.sql}")
        elif field.type is Type.FLAG:  # a view whose `clicked` is empty was not clicked
            names.append(f"coalesce({field.sql}, false) as {field.sql}")
        elif field.name != "user_agent":
            names.append(field.sql)
    if columns.kind.keeps_extras:
        names.append("extras" if columns.extras else "map()::map(varchar, varchar) as extras")
    return names


def _respell(
    connection: DuckDBPyConnection, source: Source, columns: ColumnMap, rules: Rules
) -> Conventions:
    """Define `respelled`: the doubtful rows with their values filled in, or their first problem."""
    cells = {
        field: f"trimmed({columns.cell(field, lambda at: f'unpacked(cells)[{at + 1}]')}, false)"
        for field in columns.fields
        if field.type is not Type.TEXT
    }
    texts = {field: _spellings(connection, field, cell) for field, cell in cells.items()}
    points = _count_points(connection, columns) if any(texts.values()) else 0
    conventions = Conventions.settle(texts, rules, source.layout, points)
    values, joins = [], []
    problems = ["when false then {'reason': '', 'cell': ''}"]
    for field, cell in cells.items():
        plain, table = f"staged.{field.sql}", f"spelled_{field.name}"
        _store_readings(connection, table, field, texts[field], conventions)
        joins.append(f"left join {table} on {table}.spelling = if({plain} is null, {cell}, null)")
        value = f"coalesce({plain}, {table}.value)"
        values.append(f"{value} as {field.sql}")
        reason = f"{table}.reason"
        if field in columns.kind.required:
            reason = f"if({value} is null, coalesce({reason}, '{field.name} is missing'), null)"
        problem = f"{{'reason': {reason}, 'cell': {table}.spelling}}"
        problems.append(f"when {reason} is not null then {problem}")
    replaced = f"replace ({', '.join(values)})" if values else ""
    connection.execute(
        f"""create or replace temp view respelled as
        select staged.* {replaced}, case {" ".join(problems)} end as problem
        from staged {" ".join(joins)}
        where is_doubtful"""
    )
    return conventions


def _spellings(connection: DuckDBPyConnection, field: Field, cell: str) -> list[str]:
    found = connection.execute(
        f"""select distinct {cell} from staged
        where is_doubtful and fault is null and {field.sql} is null"""
    )
    return [text for (text,) in found.fetchall() if text]


def _count_points(connection: DuckDBPyConnection, columns: ColumnMap) -> int:
    """How many distinct plain values have a fraction, and so a decimal point."""
    total = 0
    for name in (field.sql for field in columns.fields if field.type in FRACTIONS):
        select = f"select count(distinct {name}) from staged where {name} <> trunc({name})"
        total += connection.execute(select).fetchall()[0][0]
    return total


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
