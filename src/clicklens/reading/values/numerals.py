"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5 and $1.20.

Most spellings mean one thing. `1.234` and `1,234` mean two, and the rest of the file decides.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal

from clicklens.reading.refusal import UnreadableFile


class UnreadableCell(ValueError):
    """Why one cell has no value, in words that follow the field's name and never quote the cell."""


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    fraction = re.escape(mark)
    return re.compile(
        rf"(?P<sign>[-+]?)(?={fraction}?\d)(?P<whole>{grouped}|\d*)"
        rf"(?:{fraction}(?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )


_SPELLINGS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_MAYBE_GROUPED = re.compile(r"[.,]\d{3}(?!\d)")
_CURRENCY = re.compile(r"^(?:[$€£¥₹]|USD|EUR|GBP|CHF) ?| ?(?:[$€£¥₹]|USD|EUR|GBP|CHF)$")
MISSING = frozenset(["", *"- -- – — na n/a #n/a <na> nan nat null none \\n".split()])  # noqa: SIM905


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number(text: str) -> bool:
    return bool(_readings(text))


def is_ambiguous(text: str) -> bool:
    return _MAYBE_GROUPED.search(text) is not None and len(set(_readings(text).values())) > 1


def read_number(text: str, mark: str) -> float:
    number = float(_read(text, mark))
    if not math.isfinite(number):
        raise UnreadableCell("is too large")
    return number


def read_whole_number(text: str, mark: str, least: int, most: int) -> int:
    number = _read(text, mark)
    if number != number.to_integral_value():
        hint = " (if the mark in it groups thousands, set `decimal_mark`)"
        raise UnreadableCell("is not a whole number" + (hint if is_ambiguous(text) else ""))
    if not least <= number <= most:
        raise UnreadableCell(f"is below {least}" if number < least else f"is above {most:,}")
    return int(number)


def evident_mark(texts: Iterable[str], points: int) -> str | None:
    """The decimal mark of most spellings with a single meaning, `points` more having a point."""
    votes = Counter(next(iter(found)) for found in map(_readings, texts) if len(found) == 1)
    votes["."] += points
    return None if votes["."] == votes[","] else votes.most_common(1)[0][0]


def presumed_mark(texts: Collection[str], separator: str | None, *, are_counts: bool) -> str:
    """The decimal mark of a file in which no number shows it."""
    ambiguous = sorted(filter(is_ambiguous, texts))
    points = [text for text in ambiguous if "." in text]
    commas = [text for text in ambiguous if "," in text]
    if are_counts:  # which have no fractions, so a mark groups thousands
        return "," if points and separator != "," and (separator == ";" or not commas) else "."
    if doubtful := commas or (points if separator == ";" else []):
        raise ambiguous_number(doubtful[0])
    return "."


def ambiguous_number(text: str) -> UnreadableFile:
    smaller, larger = sorted(map(float, _readings(text).values()), key=abs)
    return UnreadableFile(
        f"{text.strip()} may mean {smaller:g} or {larger:g}, and no other number settles it. "
        'Set `decimal_mark` to "." or ",".'
    )


def _read(text: str, mark: str) -> Decimal:
    readings = _readings(text)
    if not readings:
        raise UnreadableCell("is not a number")
    return readings[mark] if mark in readings else next(iter(readings.values()))


def _readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that makes sense of `text`."""
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", text).strip().replace("−", "-"))
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if (parts := spelling.fullmatch(text)) and mark not in parts["whole"]:
            whole = re.sub(r"\D", "", parts["whole"])
            tail = f"{parts['fraction'] or ''}{parts['exponent'] or ''}"
            readings[mark] = Decimal(f"{parts['sign']}0{whole}.{tail}")
    return readings
