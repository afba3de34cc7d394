"""Converts cells of text to typed rows and rejected rows.

One pass over the file converts the "plain" spellings, which are those that programs write. A row
with any other spelling is "irregular". Such a row keeps its cells, and a slower second step parses
them. A clean file skips that step.
"""

from duckdb import DuckDBPyConnection

from clicklens.reading.refusal import UnreadableFile, second_header_error
from clicklens.reading.report import Report
from clicklens.reading.schema.headers import zone_of
from clicklens.reading.schema.kinds import FRACTIONS, MOMENTS, FieldType, SchemaField
from clicklens.reading.schema.mapping import ColumnMap
from clicklens.reading.values.accounting import Conventions, account, check_rejects, check_unread
from clicklens.reading.values.moments import read_moments
from clicklens.reading.values.numerals import read_numerals
from clicklens.reading.values.projection import plain_values
from clicklens.settings import Settings
from clicklens.sql import query

REJECTS = "log_rejects"
_NO_FAULT = "null::struct(reason text, cell text)"
_SQL_TYPES = {
    FieldType.TEXT: "varchar",
    FieldType.ID: "varchar",
    FieldType.MOMENT: "timestamptz",
    FieldType.MOMENT_OR_ORDINAL: "timestamptz",
    FieldType.COUNT: "bigint",
    FieldType.POSITION: "integer",
    FieldType.NUMBER: "double",
    FieldType.PRICE: "double",
    FieldType.FLAG: "boolean",
}


def convert(connection: DuckDBPyConnection, columns: ColumnMap, settings: Settings) -> Report:
    """Define `typed_rows`, with `line` and each field of the kind, and `log_rejects`."""
    raw = columns.raw
    raw.stage(connection, plain_values(columns, settings))
    select = f"select {', '.join(_output(columns))}"
    rows = f"{select} from staged where not is_irregular and not is_crawler"
    rejects = "select line, fault as reason, text from staged limit 0"
    conventions = None
    if connection.execute("select 1 from staged where is_irregular limit 1").fetchall():
        conventions = _parse_irregular_rows(connection, columns, settings)
        parameters = {
            "header": raw.header,
            "separator": raw.facts.separator or ",",
            "has_skippable_rows": raw.has_skippable_rows,
        }
        connection.execute(query("reading/outcomes"), parameters)
        _check_second_header(connection)
        rows += f" union all {select} from outcomes where outcome = 'loaded'"
        rejects = "select line, reason, text from outcomes where outcome = 'rejected'"
    connection.execute(f"create or replace temp view typed_rows as {rows}")
    connection.execute(f"create or replace temp view {REJECTS} as {rejects}")
    report = account(connection, columns, conventions)
    _check_first_position(connection, report)
    check_rejects(report, settings)
    check_unread(report, settings)
    return report


def _check_second_header(connection: DuckDBPyConnection) -> None:
    found = connection.execute("select min(line) from outcomes where outcome = 'reordered'")
    if line := found.fetchall()[0][0]:
        raise second_header_error(line)


def _check_first_position(connection: DuckDBPyConnection, report: Report) -> None:
    """A stray 0 is one bad value. About as many 0s as 1s mean that positions start at 0."""
    if not (zeros := sum(n for reason, n in report.unread.items() if "first_position" in reason)):
        return
    connection.execute("select count(*) filter (position = 1), count(position) from typed_rows")
    [(ones, placed)] = connection.fetchall()
    if 0 < ones <= 2 * zeros or not placed:
        raise UnreadableFile("its positions start at 0. Set `first_position: 0`.")


def _output(columns: ColumnMap) -> list[str]:
    names = ["line"]
    for field in columns.kind.fields:
        if field not in columns.fields:
            names.append(f"null::{_SQL_TYPES[field.type]} as {field.sql}")
        elif field.type is FieldType.FLAG:  # a view whose `clicked` is empty was not clicked
            names.append(f"coalesce({field.sql}, false) as {field.sql}")
        elif field.name != "user_agent":
            names.append(field.sql)
    for name, places in columns.maps.items():
        names.append(name if places else f"map()::map(varchar, varchar) as {name}")
    return [*names, "written_day", "has_time"] if columns.kind.name == "counts" else names


def _parse_irregular_rows(
    connection: DuckDBPyConnection, columns: ColumnMap, settings: Settings
) -> Conventions:
    """Define `parsed_rows`: the irregular rows with their values filled in.

    A row's first `problem` rejects it. It loads without the values that its `warnings` name.
    """
    cells = {
        field: f"trimmed({columns.cell(field, lambda at: f'unpacked(cells)[{at + 1}]')})"
        for field in columns.fields
        if field.type is not FieldType.TEXT
    }
    conventions = _read_spellings(connection, cells, columns, settings)
    values, joins, problems, warnings = [], [], [], []
    for field, cell in cells.items():
        plain, table = f"staged.{field.sql}", f"spelled_{field.name}"
        parsed = "moments" if field.type in MOMENTS else "numerals"
        joins.append(
            f"left join (from {parsed} where field = '{field.name}') as {table} "
            f"on {table}.spelling = if({plain} is null, {cell}, null)"
        )
        value = f"coalesce({plain}, try_cast({table}.value as {_SQL_TYPES[field.type]}))"
        reason = f"{table}.reason"
        if field.is_past:
            reason = f"if(is_future({value}), 'is after the day of loading', {reason})"
            value = f"if(is_future({value}), null, {value})"
        if field.name == "clicks":  # ad platforms omit zeros
            warnings.append(f"if({value} is null, 'clicks is missing', null)")
            value = f"coalesce({value}, 0)"
        if field in columns.kind.required:
            reason = f"coalesce({reason}, if({value} is null, 'is missing', null))"
            finding = f"{{'reason': '{field.name} ' || {reason}, 'cell': {cell}}}"
            problems.append(f"if({reason} is not null, {finding}, null)")
        else:
            warnings.append(f"'{field.name} ' || {reason}")
        values.append(f"{value} as {field.sql}")
    replaced = f"replace ({', '.join(values)})" if values else ""
    connection.execute(
        f"""create or replace temp view parsed_rows as
        select
            staged.* {replaced},
            coalesce({", ".join([*problems, _NO_FAULT])}) as problem,
            [{", ".join(warnings)}]::text[] as warnings
        from staged {" ".join(joins)}
        where is_irregular"""
    )
    return conventions


def _read_spellings(
    connection: DuckDBPyConnection,
    cells: dict[SchemaField, str],
    columns: ColumnMap,
    settings: Settings,
) -> Conventions:
    """Parse each distinct irregular cell: dates into `moments`, and the rest into `numerals`."""
    spellings = [
        f"""select distinct '{field.name}' as field, '{field.type}' as type, {cell} as spelling
        from staged where is_irregular and fault is null and {field.sql} is null and {cell} <> ''"""
        for field, cell in cells.items()
    ] or ["select '' as field, '' as type, '' as spelling"]
    connection.execute(f"create or replace temp table spellings as {' union all '.join(spellings)}")
    points = 0  # distinct plain values with a fraction, and so a decimal point
    for name in (field.sql for field in cells if field.type in FRACTIONS):
        select = f"select count(distinct {name}) from staged where {name} <> trunc({name})"
        points += connection.execute(select).fetchall()[0][0]
    mark = read_numerals(connection, columns.raw.facts, settings.decimal_mark, points)
    zones = {name: zone_of(header, settings) for name, header in columns.headers.items()}
    return Conventions(mark, read_moments(connection, settings.date_format, zones))
