"""Reads one Python value as a file's cell with that value would be read.

These functions mirror the `plain_TYPE` macros of sql/reading/macros.sql, and exist for the latency
of `predict` and `/rank`: even on an open connection, DuckDB needs several times as long to read 20
ads as the model needs to score them. A date or a price that is not plain is returned as text, and
`parse_spellings` gives it to the SQL that reads files.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

import duckdb
import numpy as np

from clicklens.reading.connection import temporary_connection
from clicklens.reading.report import FileFacts
from clicklens.reading.schema.kinds import FieldType
from clicklens.reading.values.moments import read_moments
from clicklens.reading.values.numerals import is_missing, read_numerals
from clicklens.settings import Settings

_PADDING = " \t\n\r\u200b\u3000"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_PLAIN_PRICE = re.compile(r"\d{1,15}(\.\d+)?([eE]-\d+)?", re.ASCII)
_EXACT = 2**53  # below this, a float holds every whole number
_EPOCH, _DAY_SECONDS = date(1970, 1, 1), 86_400
_DEEPEST_POSITION = 10**6
_SHEET_ERROR = "is a spreadsheet's error"
_COUNT = re.compile(r"\d{1,15}(\.0*)?", re.ASCII)
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "clicked", "applied", "wahr", "ja"], True),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "nein"], False),
}

Unit = Literal["price", "calendar_day", "local_day", "epoch"]
"""A price, or what the SQL function of that name makes of a moment."""


class UnreadableCell(ValueError):
    """Why a cell has no value, in words that follow the name of its field."""


def as_text(value: object) -> str | None:
    """The value as a file would spell it, tidied; None if it is missing."""
    if value is None:
        return None
    text = value if isinstance(value, str) else _spelling(value)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UnreadableCell("holds half of a character (a lone surrogate)") from None
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return None if text in ("NULL", "\\N") else text.replace("\0", "").strip(_PADDING) or None


def as_id(value: object) -> str | None:
    if isinstance(value, float) and abs(value) >= _EXACT:
        raise UnreadableCell("has lost digits as a floating-point number (read the ids as text)")
    text = _filled(value)
    return text[2:-1] if text and text.startswith('="') and text.endswith('"') else text


def as_flag(value: object) -> bool:
    """A cell that is not filled in says no."""
    if value is None or isinstance(value, bool):
        return bool(value)
    text = (_filled(value) or "no").lower()
    if (flag := _FLAGS.get(text)) is None and not _COUNT.fullmatch(text):
        raise UnreadableCell("is neither true nor false")
    return float(text) > 0 if flag is None else flag


def as_position(value: object, settings: Settings) -> int | None:
    """The position counted from 1, whatever the logs count from."""
    first = settings.first_position
    if type(value) is int and first <= value <= _DEEPEST_POSITION:
        return value + 1 - first
    if (text := _filled(value)) is None:
        return None
    if not (_COUNT.fullmatch(text) and first <= float(text) <= _DEEPEST_POSITION):
        raise UnreadableCell(f"is not a whole number from {first}, the `first_position`")
    return int(float(text)) + 1 - first


def as_price(value: object, settings: Settings) -> float | str | None:
    text = _filled(value)
    has_point = settings.decimal_mark != "," or not isinstance(value, str)
    return float(text) if text and has_point and _PLAIN_PRICE.fullmatch(text) else text


def as_day(value: object, settings: Settings, zone: str, *, is_date: bool) -> date | str | None:
    """The board's day. `zone` is that of a time without an offset.

    Exports write a date as midnight UTC. If `is_date`, such a value keeps its date in any zone.
    """
    moment = _plain_moment(value, settings.date_format)
    if moment is None or not 1971 <= moment.year <= 2099:
        return _filled(value)
    if not isinstance(moment, datetime):
        return moment
    if moment.tzinfo is None:
        if zone == settings.timezone or (is_date and moment.time() == time()):
            return moment.date()
        if zone != "UTC":
            return moment.isoformat()
        moment = moment.replace(tzinfo=UTC)
    seconds = moment.timestamp()
    if settings.timezone == "UTC" or (is_date and seconds % _DAY_SECONDS == 0):
        return _EPOCH + timedelta(seconds // _DAY_SECONDS)
    return _EPOCH + timedelta(bisect_right(_day_starts(settings.timezone), seconds) - 1)


def as_seconds(value: object, settings: Settings, zone: str) -> float | str | None:
    """Since 1970. `zone` is that of a time without an offset."""
    moment = _plain_moment(value, settings.date_format)
    if moment is None or not 1971 <= moment.year <= 2099:
        return _filled(value)
    clock = moment.timetz() if isinstance(moment, datetime) else time()
    return datetime.combine(moment, clock, clock.tzinfo or ZoneInfo(zone)).timestamp()


def parse_spellings(
    texts: Collection[str], unit: Unit, settings: Settings, zone: str
) -> dict[str, Any]:
    """Each text's value, or an `UnreadableCell`. Words for "none" are left out."""
    type_ = FieldType.PRICE if unit == "price" else FieldType.MOMENT
    with temporary_connection(settings) as connection:
        connection.execute(
            """create temp table spellings as
            select 'cell' as field, $type as type, unnest($texts) as spelling""",
            {"type": str(type_), "texts": list(texts)},
        )
        if type_ is FieldType.PRICE:
            read_numerals(connection, FileFacts("csv"), settings.decimal_mark)
            connection.execute("select spelling, value, reason from numerals")
        else:
            read_moments(connection, settings.date_format, {"cell": zone})
            connection.execute(f"select spelling, {unit}(value), reason from moments")
        found = connection.fetchall()
    if unit == "price":  # as in a file, the job loads without the value
        found = [(text, value, reason) for text, value, reason in found if reason != _SHEET_ERROR]
    return {text: UnreadableCell(reason) if reason else value for text, value, reason in found}


def _plain_moment(value: object, date_format: str | None) -> date | None:
    if isinstance(value, date):
        return value
    if isinstance(value, str) and _ISO.fullmatch(value) and "%Y-%d" not in (date_format or ""):
        try:
            return datetime.fromisoformat(value) if len(value) > 10 else date.fromisoformat(value)
        except ValueError:
            return None
    if isinstance(value, int | float) and not date_format:
        for per_second in (1, 1_000):
            if 10**9 * per_second <= value < 2 * 10**9 * per_second:
                return datetime.fromtimestamp(value / per_second, UTC)
    return None


@cache
def _day_starts(zone: str) -> list[float]:
    """When each day from 1970 on begins, by the same zone database that the logs are read with."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        days = "range(timestamp '1970-01-01', timestamp '2100-01-03', interval 1 day)"
        connection.execute(f"select epoch(timezone(?, range)) from {days} order by range", [zone])
        return [seconds for (seconds,) in connection.fetchall()]


def _filled(value: object) -> str | None:
    text = as_text(value)
    return None if text is None or is_missing(text) else text


def _spelling(value: object) -> str:
    match value:
        case int() | np.bool_():
            return str(value).lower()
        case float() | np.floating() | Decimal():
            if math.isnan(value):
                return ""
            # 7.0 is 7, so that an id stays itself in a column that gaps have turned into floats.
            is_whole = abs(float(value)) < _EXACT and value == int(value)
            return str(int(value)) if is_whole else str(value)
        case bytes():
            return value.decode(errors="replace")
        case list() | np.ndarray() if not any(isinstance(one, list) for one in value):
            return f"[{', '.join(map(_spelling, value))}]"
        case dict() | list():
            raise UnreadableCell("is an object or a nested list (make a column of each member)")
        case _ if value is None or str(value) in ("NaT", "<NA>"):
            return ""
        case datetime() if value.tzinfo is None and value.time() == time():
            return str(value.date())
        case _:
            return str(value)
