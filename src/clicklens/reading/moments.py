"""Dates and times as people write them.

Whether 01/02/2026 is in January or February is never guessed: another date of the same file
settles it, or `date_format` does, or the file is refused.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from clicklens.reading.numerals import Unreadable
from clicklens.reading.refusal import Refusal

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# By the number of digits in an epoch time: seconds, milliseconds, microseconds, nanoseconds.
_TICKS = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
# Abbreviations with a single meaning in practice. IST, BST and CST each name several zones.
_HOURS_EAST = {
    "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
    "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.I)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NUMERIC = re.compile(rf"(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?{_YEAR}(?!\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = tuple(
    re.compile(pattern, re.I)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?|[a-z]{3,9})[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}(?!\d)",
        rf"(?P<month>[a-z]{{3,9}})\.?[- ]{_DAY},?[- ]{_YEAR}(?!\d)",
    )
)
_TIME = re.compile(
    r"(?:[T:_]|,? (?:at )?)?(?P<hour>\d\d?)"
    r"(?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?P<zone>.*)",
    re.I,
)
_OFFSET = re.compile(r"(?:utc|gmt)?([-+])(\d\d?)(?::?([0-5]\d))?(?: ?[(\[].*| [a-z]+)?", re.I)
_NUMBER = re.compile(r"(\d{1,19})(?:[.,](\d+))?", re.ASCII)
_NO_DATE = "is not a date or time (for a rare form, set `date_format`)"


@dataclass(frozen=True)
class Calendar:
    """How one file's dates are read."""

    zone: ZoneInfo
    date_format: str | None
    is_day_first: bool

    @classmethod
    def settle(cls, texts: Iterable[str], zone: ZoneInfo, date_format: str | None) -> "Calendar":
        told = re.match(r"[^%]*(?:%[aA][^%]*)?%([dm])[-/.]%[dm]", date_format or "")
        if told:
            return cls(zone, date_format, told[1] == "d")
        trial = cls(zone, date_format, is_day_first=True)
        return cls(zone, date_format, _is_day_first(t for t in texts if not trial._formatted(t)))

    def read(self, text: str) -> tuple[datetime, str]:
        """The moment, and a name for the way it is written."""
        try:
            moment, style = self._formatted(text) or self._recognised(_tidy(text))
        except Unreadable:
            raise
        except (ValueError, OverflowError):
            raise Unreadable("is a date or time that does not exist") from None
        # Where the clocks go back, the later of the two like times, as DuckDB reads ISO times.
        if moment.tzinfo is None:
            both = (moment.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1))
            moment = min(both, key=lambda local: local.utcoffset() or timedelta())
        return moment, style

    def _formatted(self, text: str) -> tuple[datetime, str] | None:
        """By `date_format`, which need not mention the time of day that follows the date."""
        if self.date_format:
            text = text.strip()
            for end in (len(text), *(gap.start() for gap in re.finditer("[ T]", text))):
                with suppress(ValueError):
                    moment = datetime.strptime(text[:end], self.date_format)
                    whole = _at_time(moment.date(), text[end:]) if text[end:] else moment
                    return whole, self.date_format
        return None

    def _recognised(self, text: str) -> tuple[datetime, str]:
        if (number := _NUMBER.fullmatch(text)) and (counted := _counted(*number.groups("0"))):
            return counted
        if parts := _NUMERIC.match(text):
            is_dotted = parts["gap"] == "." and "%m.%d" not in (self.date_format or "")
            is_day_first = self.is_day_first or is_dotted
            day, month = (parts["a"], parts["b"]) if is_day_first else (parts["b"], parts["a"])
            style = "day/month/year" if is_day_first else "month/day/year"
        elif parts := next(filter(None, (form.match(text) for form in _DATES)), None):
            day, month = parts["day"], parts["month"]
            style = "year/month/day" if month.isdigit() else "month names"
        else:
            raise Unreadable(_NO_DATE)
        year = int(parts["year"])
        if len(parts["year"]) == 2:
            year += 1900 if year >= 69 else 2000
        return _at_time(date(year, _month(month), int(day)), text[parts.end() :]), style


def _tidy(text: str) -> str:
    return _WEEKDAY.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def _is_day_first(texts: Iterable[str]) -> bool:
    examples: dict[str, str] = {}
    for parts in filter(None, (_NUMERIC.match(_tidy(text)) for text in texts)):
        a, b = int(parts["a"]), int(parts["b"])
        if parts["gap"] == "." or not (1 <= min(a, b) <= 12 and max(a, b) <= 31):
            continue
        # 14/03/26 may as well be the year 2014, so a short year leaves the day open.
        is_day_first = a > 12 and len(parts["year"]) == 4
        is_open = a != b or len(parts["year"]) == 2
        verdict = "month" if b > 12 else "day" if is_day_first else "open" if is_open else "either"
        examples[verdict] = min(examples.get(verdict, parts[0]), parts[0])
    remedy = 'Set `date_format`, for example to "%d/%m/%Y" or "%m/%d/%Y" (%y for a short year).'
    if "day" in examples and "month" in examples:
        both = f"{examples['day']} and {examples['month']}"
        raise Refusal(f"the dates {both} put day and month in different orders. {remedy}")
    if "open" in examples and not examples.keys() & {"day", "month"}:
        raise Refusal(
            f"no row settles which part of {examples['open']} is the day and which the month. "
            + remedy
        )
    return "month" not in examples


def _counted(whole: str, fraction: str) -> tuple[datetime, str] | None:
    """A moment given as one number; none if the digits are a date, as in 20260301."""
    if len(whole) == 5 and 25569 <= int(whole) < 73051:  # 1970 to 2099
        seconds = round(float(f"{whole}.{fraction}") * 86400)
        return _SPREADSHEET_EPOCH + timedelta(seconds=seconds), "spreadsheet serial numbers"
    if re.fullmatch(r"20[0-2]\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d(\d\d){0,2}", whole):
        return None
    if ticks := _TICKS.get(len(whole)):
        microseconds = int(whole + fraction[:6].ljust(6, "0")) // ticks
        return _EPOCH + timedelta(microseconds=microseconds), "epoch"
    return None


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(text.lower()):
            return number
    raise Unreadable(_NO_DATE)


def _at_time(day: date, text: str) -> datetime:
    if not text:
        return datetime.combine(day, time())
    if not (parts := _TIME.fullmatch(text)):
        raise Unreadable(_NO_DATE)
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
    microsecond = int((parts["fraction"] or "")[:6].ljust(6, "0"))
    clock = time(hour, minute, 59 if second == 60 else second, microsecond)
    return datetime.combine(day, clock, _zone(parts["zone"].strip()))


def _zone(text: str) -> tzinfo | None:
    if not text:
        return None
    if text.lower() in _HOURS_EAST:
        return timezone(timedelta(hours=_HOURS_EAST[text.lower()]))
    if offset := _OFFSET.fullmatch(text):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    if "/" in text:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(text)
    raise Unreadable("ends in an unknown or ambiguous time zone (write an offset such as +01:00)")
