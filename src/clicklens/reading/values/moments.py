"""Dates and times as people write them. The parsing is in sql/reading/moment_*.sql.

Whether 01/02/2026 is in January or February is never guessed: another date of the same file
settles it, or `date_format` does, or the file is refused.
"""

import json
import re
from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.values.numerals import MISSING
from clicklens.sql import query

_REMEDY = 'Set `date_format`, for example to "%d/%m/%Y" or "%m/%d/%Y" (%y for a short year).'


def read_moments(
    connection: DuckDBPyConnection, date_format: str | None, zones: Mapping[str, str]
) -> set[str]:
    """Read the dates in `spellings` into `moments`, and name the ways in which they are written.

    `zones` has each field's zone for times without an offset.
    """
    date_format = date_format or ""
    parameters = {"format": date_format or None, "missing": MISSING}
    connection.execute(query("reading/moment_parts"), parameters)
    configured = re.match(r"[^%]*(?:%[aA][^%]*)?%([dm])[-/.]%[dm]", date_format)
    conventions = {
        "format": date_format,
        "zones": json.dumps(zones),
        "is_day_first": configured[1] == "d" if configured else _is_day_first(connection),
        "is_dotted_day_first": "%m.%d" not in date_format,
    }
    connection.execute(query("reading/moments"), conventions)
    styles = connection.execute("select distinct style from moments where reason is null")
    return {style for (style,) in styles.fetchall() if style}


def _is_day_first(connection: DuckDBPyConnection) -> bool:
    examples = dict(connection.execute(query("reading/moment_orders")).fetchall())
    if "day" in examples and "month" in examples:
        both = f"{examples['day']} and {examples['month']}"
        raise UnreadableFile(f"the dates {both} put day and month in different orders. {_REMEDY}")
    if examples.keys() == {"unknown"}:
        raise UnreadableFile(
            f"no row settles which part of {examples['unknown']} is the day and which the month. "
            + _REMEDY
        )
    return "month" not in examples
