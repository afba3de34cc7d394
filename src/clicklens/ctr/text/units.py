"""The units of numbers that are not money, as in "6 months", "3 yrs" or "12 km"."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from clicklens.ctr.text.amounts import is_multiple, read_amount, words_after_figures

_SPELLINGS = {
    "minutes": r"min(?:s|ut\w*)?",
    "hours": r"h|hrs?|hours?|stunden?|heures?|horas?|час\w*",
    "days": r"d|days?|tage?n?|jours?|d[ií]as?|день|дн\w+",
    "weeks": r"w|wks?|weeks?|wochen?|semaines?|semanas?|недел\w+",
    "months": r"mos?|mths?|months?|monate?n?|mois|m[eê]s(?:es)?|мес\w*|міс\w*",
    "years": r"y|yrs?|years?|jahre?n?|ans?|años?|года?|лет|рік|рок\w+",
}
# Hours do not convert to days, since a day may have 8 of them or 24.
_SCALES = (
    {"minutes": 1, "hours": 60},
    {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25},
)
_MIXED = "?"


def usual_unit(header: str, cells: Iterable[str]) -> str:
    """That of most cells. If most are bare, it is the one that the header names, or empty."""
    counts = Counter(unit for unit in map(_unit_of, cells) if unit != _MIXED)
    usual = max(sorted(counts), key=counts.__getitem__, default="")
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}", header)
    return usual or next(filter(is_duration, (_spelling(word.lower()) for word in words)), "")


def factor(cell: str, usual: str) -> float:
    """What brings the cell's amount into the usual unit. NaN if nothing does."""
    unit = _unit_of(cell)
    if unit in ("", usual) or (is_multiple(unit) and (not usual or is_multiple(usual))):
        return 1.0
    return next((one[unit] / one[usual] for one in _SCALES if {unit, usual} <= {*one}), math.nan)


def is_duration(unit: str) -> bool:
    return unit in _SPELLINGS


@lru_cache(maxsize=2**14)
def _unit_of(cell: str) -> str:
    units = set() if read_amount(cell).currency else set(map(_spelling, words_after_figures(cell)))
    is_one = len(units) < 2 or all(map(is_multiple, units))
    return min(units, default="") if is_one else _MIXED


def _spelling(word: str) -> str:
    """One spelling for each unit."""
    known = (unit for unit, how in _SPELLINGS.items() if re.fullmatch(how, word))
    return next(known, word.removesuffix("s") or word)
