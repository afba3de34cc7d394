"""Counts, numbers, flags and ids that are not written the plain way. Each spelling is read once.

By now the whole file has been seen, so any row can settle the decimal mark: a 0,5 on the last line
shows that the 1.234 on the first is a thousand and more.
"""

import re
from collections.abc import Collection, Mapping

from clicklens.reading.report import Layout
from clicklens.reading.rules import Rules
from clicklens.reading.schema.kinds import FRACTIONS, FieldType, SchemaField
from clicklens.reading.values.numerals import (
    UnreadableCell,
    ambiguous_number,
    evident_mark,
    is_ambiguous,
    is_missing,
    is_number,
    presumed_mark,
    read_number,
    read_whole_number,
)

Value = str | int | float | bool | None

_MAX_COUNT = 10**12
_MAX_POSITION = 10**6
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "clicked", "wahr", "ja"), True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "falsch", "nein"), False)
_FRACTIONAL = re.compile(r"-?\d+[.,](?:[1-9]\d?|0[1-9])")


def settle_decimal_mark(
    texts: Mapping[SchemaField, Collection[str]], rules: Rules, layout: Layout, points: int
) -> str:
    """`points` is the number of plain values that had a decimal point."""

    def of(*types: FieldType) -> list[str]:
        return [text for field, own in texts.items() if field.type in types for text in own]

    # A count with a fraction is a bad row, and must not decide how the good ones are read.
    counts = [text for text in of(FieldType.COUNT) if not _FRACTIONAL.fullmatch(text)]
    numbers = counts + of(*FRACTIONS)
    if layout.format not in ("csv", "xlsx"):  # typed numbers became text with a decimal point
        told = None if of(*FRACTIONS) else rules.decimal_mark
        return told or evident_mark(numbers, points) or "."
    # A sheet's numeric cells say nothing of how its text cells write numbers.
    mark = rules.decimal_mark or evident_mark(numbers, points if layout.separator else 0)
    if not mark and layout.separator != ",":
        _check_not_padded([own for field, own in texts.items() if field.type is FieldType.COUNT])
    return mark or presumed_mark(numbers, layout.separator, are_counts=not of(*FRACTIONS))


def read_spelling(text: str, type_: FieldType, decimal_mark: str) -> Value:
    """None where the cell says that there is no value."""
    if is_missing(text) or (type_ is FieldType.ID and text.lower() == "undefined"):
        return None
    match type_:
        case FieldType.COUNT:
            return read_whole_number(text, decimal_mark, 0, _MAX_COUNT)
        case FieldType.POSITION:  # no list is long enough for its positions to group thousands
            return read_whole_number(text.replace(",", "."), ".", 1, _MAX_POSITION)
        case FieldType.FLAG if is_number(text):
            return read_whole_number(text, decimal_mark, 0, _MAX_COUNT) > 0
        case FieldType.FLAG:
            if text.lower() not in _FLAGS:
                raise UnreadableCell("is neither true nor false")
            return _FLAGS[text.lower()]
        case FieldType.NUMBER | FieldType.PRICE:
            number = read_number(text, decimal_mark)
            if number < 0 and type_ is FieldType.PRICE:
                raise UnreadableCell("is negative")
            return number
        case _:
            raise UnreadableCell(_why_no_id(text))


def _check_not_padded(counts: list[Collection[str]]) -> None:
    """Views and clicks that all end in .000 may as well be whole numbers with three decimals."""
    texts = [text for own in counts for text in own]
    if texts and all(counts) and all(t.endswith("000") and is_ambiguous(t) for t in texts):
        raise ambiguous_number(min(texts))


def _why_no_id(text: str) -> str:
    if is_number(text):
        return "was rounded, as spreadsheets round long numbers (export it as text)"
    return "is a spreadsheet's error" if text.startswith("#") else "is the label of a total"
