"""Cells of text into typed rows and rejects.

The one pass over the file converts the plain spellings, those that programs write. A row with any
other spelling is "doubtful": it keeps its cells for a second look, which a clean file never needs.
"""

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import Report
from clicklens.reading.rules import Rules
from clicklens.reading.schema.kinds import FRACTIONS, MOMENTS, FieldType, SchemaField
from clicklens.reading.schema.mapping import SQL_TYPES, ColumnMap
from clicklens.reading.values.accounting import Conventions, account
from clicklens.reading.values.moments import read_moments
from clicklens.reading.values.numerals import read_numerals
from clicklens.sql import query

REJECTS = "log_rejects"


def convert(
    connection: DuckDBPyConnection, raw: RawTable, columns: ColumnMap, rules: Rules
) -> Report:
    """Define `typed_rows`, with `line` and each field of the kind, and `log_rejects`."""
    raw.stage(connection, columns.projection(raw, rules))
    select = f"select {', '.join(_output(columns))}"
    rows = f"{select} from staged where not is_doubtful and not is_crawler"
    rejects = "select line, fault as reason, text from staged limit 0"
    conventions = None
    if connection.execute("select 1 from staged where is_doubtful limit 1").fetchall():
        conventions = _respell(connection, raw, columns, rules)
        parameters = {
            "header": raw.header,
            "separator": raw.layout.separator or ",",
            "has_asides": raw.has_asides,
        }
        connection.execute(query("reading/verdicts"), parameters)
        _check_one_order(connection)
        rows += f" union all {select} from verdicts where verdict = 'loaded'"
        rejects = "select line, reason, text from verdicts where verdict = 'rejected'"
    connection.execute(f"create or replace temp view typed_rows as {rows}")
    connection.execute(f"create or replace temp view {REJECTS} as {rejects}")
    report = account(connection, raw, columns, conventions)
    rules.check_rejects(report, [field.name for field in columns.kind.optional])
    return report


def _check_one_order(connection: DuckDBPyConnection) -> None:
    found = connection.execute("select min(line) from verdicts where verdict = 'reordered'")
    if line := found.fetchall()[0][0]:
        raise UnreadableFile(
            f"line {line} is a second header, with other columns or another order. "
            "Split the file there."
        )


def _output(columns: ColumnMap) -> list[str]:
    names = ["line"]
    for field in columns.kind.fields:
        if field not in columns.fields:
            names.append(f"null::{SQL_TYPES[field.type]} as {field.sql}")
        elif field.type is FieldType.FLAG:  # a view whose `clicked` is empty was not clicked
            names.append(f"coalesce({field.sql}, false) as {field.sql}")
        elif field.name != "user_agent":
            names.append(field.sql)
    for name, places in columns.maps.items():
        names.append(name if places else f"map()::map(varchar, varchar) as {name}")
    return names


def _respell(
    connection: DuckDBPyConnection, raw: RawTable, columns: ColumnMap, rules: Rules
) -> Conventions:
    """Define `respelled`: the doubtful rows with their values filled in, or their first problem."""
    cells = {
        field: f"trimmed({columns.cell(field, lambda at: f'unpacked(cells)[{at + 1}]')}, false)"
        for field in columns.fields
        if field.type is not FieldType.TEXT
    }
    conventions = _read_spellings(connection, cells, raw, rules)
    values, joins = [], []
    problems = ["when false then {'reason': '', 'cell': ''}"]
    for field, cell in cells.items():
        plain, table = f"staged.{field.sql}", f"spelled_{field.name}"
        readings = "moments" if field.type in MOMENTS else "readings"
        joins.append(
            f"left join (from {readings} where field = '{field.name}') as {table} "
            f"on {table}.spelling = if({plain} is null, {cell}, null)"
        )
        value = f"coalesce({plain}, try_cast({table}.value as {SQL_TYPES[field.type]}))"
        values.append(f"{value} as {field.sql}")
        reason = f"'{field.name} ' || {table}.reason"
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


def _read_spellings(
    connection: DuckDBPyConnection, cells: dict[SchemaField, str], raw: RawTable, rules: Rules
) -> Conventions:
    """Read each distinct cell that was not plain: dates into `moments`, others into `readings`."""
    spellings = [
        f"""select distinct '{field.name}' as field, '{field.type}' as type, {cell} as spelling
        from staged where is_doubtful and fault is null and {field.sql} is null and {cell} <> ''"""
        for field, cell in cells.items()
    ] or ["select '' as field, '' as type, '' as spelling"]
    connection.execute(f"create or replace temp table spellings as {' union all '.join(spellings)}")
    points = 0  # distinct plain values with a fraction, and so a decimal point
    for name in (field.sql for field in cells if field.type in FRACTIONS):
        select = f"select count(distinct {name}) from staged where {name} <> trunc({name})"
        points += connection.execute(select).fetchall()[0][0]
    mark = read_numerals(connection, raw.layout, rules.decimal_mark, points)
    return Conventions(mark, read_moments(connection, rules.date_format))
