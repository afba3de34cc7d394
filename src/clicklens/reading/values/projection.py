"""The SQL that gives each field its plain value during the one pass over a file."""

import re

from clicklens.reading.formats.raw_table import Projection, literal
from clicklens.reading.schema.headers import zone_of
from clicklens.reading.schema.kinds import MOMENTS, FieldType, SchemaField
from clicklens.reading.schema.mapping import ColumnMap
from clicklens.settings import Settings


def plain_values(columns: ColumnMap, settings: Settings) -> Projection:
    """A row with any value that is not plain is irregular, and keeps its `cells`."""
    parameters: dict[str, object] = {}
    values = {field.sql: _plain(field, columns, settings) for field in columns.fields}
    values.pop('"user_agent"', None)
    values["is_crawler"] = "false"
    if "user_agent" in columns.places and settings.crawlers:
        values["is_crawler"] = f"is_crawler({columns.at(columns.places['user_agent'])}, $crawlers)"
        parameters["crawlers"] = "(?i)" + "|".join(map(re.escape, settings.crawlers))
    moments = [columns.cell(field) for field in columns.fields if field.type in MOMENTS]
    values["is_epoch"] = " and ".join([f"is_epoch({cell})" for cell in moments] or ["false"])
    for name, places in columns.maps.items():
        cells = [f"plain_text({columns.at(place)})" for place in places.values()]
        if places:
            values[name] = f"named_cells(${name}, [{', '.join(cells)}])"
            parameters[name] = list(places)
    if columns.kind.name == "counts":
        cell = columns.at(columns.places["date"])
        values |= {"written_day": f"day_at_midnight({cell})", "has_time": f"contains({cell}, ':')"}

    typed = [field for field in columns.fields if field.type is not FieldType.TEXT]
    irregularities = ["fault is not null", *(_irregularity(field, columns) for field in typed)]
    if "title" in columns.places:  # all text, so a repeated header would pass for a job
        irregularities.append(f"list_contains($header, {columns.at(columns.places['title'])})")
        parameters["header"] = [name for name in columns.header if name]
    is_irregular = f"coalesce({' or '.join(irregularities)}, false)"
    packed = f"case when {is_irregular} then packed([{', '.join(columns.raw.cells)}]) end"
    computed = ", ".join(f"{sql} as {name}" for name, sql in values.items())
    kept = f"{', '.join(values)}, {is_irregular} as is_irregular, {packed} as cells"
    return Projection(kept, computed, parameters)


def _plain(field: SchemaField, columns: ColumnMap, settings: Settings) -> str:
    cell = columns.cell(field)
    if field.type not in MOMENTS:
        return f"plain_{field.type}({cell})"
    if _looks_plain(settings.date_format):
        return "null::timestamptz"
    return f"plain_{field.type}({cell}, {literal(zone_of(columns.headers[field.name], settings))})"


def _irregularity(field: SchemaField, columns: ColumnMap) -> str:
    condition = f"{field.sql} is null"
    if field not in columns.kind.required:
        condition += f" and {columns.cell(field)} <> ''"
    return f"({condition}) or is_future({field.sql})" if field.is_past else f"({condition})"


def _looks_plain(date_format: str | None) -> bool:
    """Whether dates in this format could pass for ISO dates or epoch times."""
    if date_format is None:
        return False
    return date_format.startswith("%Y-%d") or date_format.replace("%", "").isalpha()
