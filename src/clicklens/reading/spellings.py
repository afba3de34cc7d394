"""The cells that SQL did not find plain, each distinct spelling read once.

By now the whole file has been seen, so every row has a say in its conventions: a 13/02/2026 on
the last line settles the 01/02/2026 on the first.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from clicklens.reading.kinds import FRACTIONS, MOMENTS, Field, Type
from clicklens.reading.moments import Calendar
from clicklens.reading.numerals import (
    Unreadable,
    ambiguous_number,
    evident_mark,
    is_ambiguous,
    is_missing,
    is_number,
    presumed_mark,
    read_number,
    read_whole_number,
)
from clicklens.reading.report import Layout
from clicklens.reading.rules import Rules

Value = str | int | float | bool | datetime | None

_YEARS = range(1971, 2100)
_MAX_COUNT = 10**12
_MAX_POSITION = 10**6
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "clicked", "wahr", "ja"), True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "falsch", "nein"), False)
_FRACTIONAL = re.compile(r"-?\d+[.,](?:[1-9]\d?|0[1-9])")
_NEVER = re.compile(r"0(\.0)?|0000-00-00.*|(0001|1899|1900|1970|2999|9999)-\d\d-\d\d.*")


@dataclass
class Conventions:
    """How one file writes its dates and numbers."""

    calendar: Calendar
    decimal_mark: str
    date_formats: set[str] = field(default_factory=set)

    @classmethod
    def settle(
        cls, texts: Mapping[Field, Collection[str]], rules: Rules, layout: Layout, points: int
    ) -> "Conventions":
        """`points` is the number of plain values that had a decimal point."""

        def of(*types: Type) -> list[str]:
            return [text for one, own in texts.items() if one.type in types for text in own]

        calendar = Calendar.settle(of(*MOMENTS), rules.zone, rules.date_format)
        # A count with a fraction is a bad row, and must not decide how the good ones are read.
        counts = [text for text in of(Type.COUNT) if not _FRACTIONAL.fullmatch(text)]
        numbers = counts + of(*FRACTIONS)
        if layout.format not in ("csv", "xlsx"):  # whose own numbers we wrote with a point
            told = None if of(*FRACTIONS) else rules.decimal_mark
            return cls(calendar, told or evident_mark(numbers, points) or ".")
        # A sheet's numeric cells say nothing of how its text cells write numbers.
        mark = rules.decimal_mark or evident_mark(numbers, points if layout.separator else 0)
        if not mark and layout.separator != ",":
            _check_not_padded([own for one, own in texts.items() if one.type is Type.COUNT])
        are_counts = not of(*FRACTIONS)
        mark = mark or presumed_mark(numbers, layout.separator, are_counts=are_counts)
        return cls(calendar, mark)

    def read(self, text: str, type_: Type) -> Value:
        """None where the cell says that there is no value."""
        if is_missing(text) or (type_ is Type.ID and text.lower() == "undefined"):
            return None
        match type_:
            case Type.MOMENT:
                return self._moment(text)
            case Type.TICK:
                return self._tick(text)
            case Type.COUNT:
                return read_whole_number(text, self.decimal_mark, 0, _MAX_COUNT)
            case Type.POSITION:  # no list is long enough for its positions to group thousands
                return read_whole_number(text.replace(",", "."), ".", 1, _MAX_POSITION)
            case Type.FLAG:
                return self._flag(text)
            case Type.NUMBER | Type.PRICE:
                number = read_number(text, self.decimal_mark)
                if number < 0 and type_ is Type.PRICE:
                    raise Unreadable("is negative")
                return number
            case _:
                raise Unreadable(_why_no_id(text))

    def _moment(self, text: str) -> datetime | None:
        if _NEVER.fullmatch(text):  # what databases put for "none" and "never"
            return None
        moment, style = self.calendar.read(text)
        if moment.year not in _YEARS:
            raise Unreadable(f"is not in the years {_YEARS[0]} to {_YEARS[-1]}")
        self.date_formats.add(style)
        return moment.astimezone(UTC)

    def _tick(self, text: str) -> datetime | None:
        is_date = re.fullmatch(r"(19[789]|20\d)\d(0[1-9]|1[0-2])[0-3]\d", text)
        if re.fullmatch(r"\d{1,8}(\.\d+)?", text) and not is_date:
            return datetime.fromtimestamp(float(text), UTC)
        return self._moment(text)

    def _flag(self, text: str) -> bool:
        if is_number(text):
            return read_whole_number(text, self.decimal_mark, 0, _MAX_COUNT) > 0
        if text.lower() not in _FLAGS:
            raise Unreadable("is neither true nor false")
        return _FLAGS[text.lower()]


def _check_not_padded(counts: list[Collection[str]]) -> None:
    """Views and clicks that all end in .000 may as well be whole numbers with three decimals."""
    texts = [text for own in counts for text in own]
    if texts and all(counts) and all(t.endswith("000") and is_ambiguous(t) for t in texts):
        raise ambiguous_number(min(texts))


def _why_no_id(text: str) -> str:
    if is_number(text):
        return "was rounded, as spreadsheets round long numbers (export it as text)"
    return "is a spreadsheet's error" if text.startswith("#") else "is the label of a total"
