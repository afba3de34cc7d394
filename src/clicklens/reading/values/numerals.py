"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5 and $1.20. SQL parses them.

Most spellings mean one thing. `1.234` and `1,234` mean two, and the rest of the file decides: a 0,5
on the last line shows that the 1.234 on the first means 1234.
"""

import re

from duckdb import DuckDBPyConnection

from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import FileFacts
from clicklens.sql import query

MISSING = (
    "",
    "-",
    "--",
    "–",
    "—",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "(not set)",
    "\\n",
)
_NUMBER = re.compile(
    r"[$€£¥₹]? ?[-+−]?(?=[.,]?\d)\d*([.,\s'’]\d{3})*([.,]\d*)?(e[-+]?\d+)? ?[$€£]?"
)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number(text: str) -> bool:
    """Whether a cell looks like a number, which is enough to tell a header from a row."""
    return _NUMBER.fullmatch(text.strip().lower()) is not None


def read_numerals(
    connection: DuckDBPyConnection, facts: FileFacts, configured: str | None, plain_points: int = 0
) -> str:
    """Read all but the dates in `spellings` into `numerals`, and return the decimal mark.

    `configured` is the setting, and `plain_points` the number of plain values with a decimal point.
    """
    connection.execute(query("reading/numeral_parts"), {"missing": MISSING})
    mark = _decimal_mark(connection, facts, configured, plain_points)
    connection.execute(query("reading/numerals"), {"mark": mark})
    return mark


def _decimal_mark(
    connection: DuckDBPyConnection, facts: FileFacts, configured: str | None, plain_points: int
) -> str:
    [evidence] = connection.execute(query("reading/numeral_evidence")).fetchall()
    points, commas, unclear_point, unclear_comma, are_counts, are_padded = evidence
    is_typed = facts.format not in ("csv", "xlsx")  # its numbers were cast to text with a point
    if configured and (are_counts or not is_typed):
        return configured
    if facts.format != "xlsx":  # a sheet's numeric cells say nothing about its text cells
        points += plain_points
    if is_typed or points != commas:
        return "," if commas > points else "."
    separator, unclear = facts.separator, unclear_comma
    if are_counts and not (are_padded and separator != ","):  # a mark groups thousands
        is_grouping = unclear_point and separator != "," and (separator == ";" or not unclear_comma)
        return "," if is_grouping else "."
    if unclear := unclear or (unclear_point if are_counts or separator == ";" else None):
        raise UnreadableFile(
            f"{unclear} may mean {unclear.replace(',', '.')} or {re.sub('[.,]', '', unclear)}, "
            'and no other number settles it. Set `decimal_mark` to "." or ",".'
        )
    return "."
