"""Numbers as job feeds write them: 8333.0, "$18 per hour", "50,000 - 60,000 a year", "до $600".

price-parser tells a decimal mark from a thousands mark. It knows no ranges, multiples or periods
of pay, so those are read here.
"""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from price_parser import Price

HOURS, MONTHS = 2080.0, 12.0
"""In a year of full-time work."""

_LONGEST = 200  # characters; a longer cell is prose
_PER = r"(?:/|\b(?:per|an?|each|pro|par|por|al|в|на|за)\s)\s*"
_PERIODS = {
    HOURS: rf"{_PER}(?:h\b|hr|hour|st(?:un)?d|heure|hora|uur|godz|час|год(?:\.|ин))"
    r"|hourly|\bph\b|[時时][薪給]|/小?[時时]",
    260.0: rf"{_PER}(?:d\b|day|tag|jour|d[ií]a|день)|daily|日[薪給]|/[日天]",
    26.0: rf"{_PER}fortnight|bi-?weekly|fortnightly",
    52.0: rf"{_PER}(?:w\b|wk|week|woche|semaine|semana|недел|тижд)|weekly|\bpw\b",
    MONTHS: rf"{_PER}(?:m\b|mo|mth|m[eê]s|maand|mies|мес|міс)|monthly|\bp\.?c?m\b|月[薪給]|/月",
    1.0: rf"{_PER}(?:y\b|yr|year|an|año|jahr|jaar|rok|год|рік)"
    r"|yearly|annual|(?<![a-z])l?p\.?a\b|年[薪収]|/年",
}
_MULTIPLES = {
    1e3: r"k\b|к\b|тыс|тис|千",
    1e4: "万|萬",
    1e5: r"lakh|lac|lpa\b",
    1e6: r"m\b|mio\b|million|млн",
}
_CURRENCIES = {
    "USD": r"\$|usd|dollars?",
    "EUR": "€|euros?|eur",
    "GBP": "£|gbp",
    "INR": "₹|inr|rs",
    "UAH": "₴|uah|грн",
    "RUB": "₽|rub|руб",
    "PLN": "zł|pln",
    "JPY": "¥|jpy|円",
    **{code.upper(): code for code in ("aud", "cad", "chf", "cny", "czk", "kzt", "sek", "sgd")},
}


def _any_of(patterns: dict[float, str] | dict[str, str]) -> str:
    return "|".join(patterns.values())


_CURRENCY = rf"(?<![a-z])(?:{_any_of(_CURRENCIES)})(?![a-z])|\$"
_DIGITS = r"\d+(?:[.,]\d+|[ ']\d{3}(?!\d))*"
_MULTIPLE = _any_of(_MULTIPLES)
_RANGE = re.compile(
    rf"(?P<before>{_CURRENCY})?\.? ?(?P<low>{_DIGITS}) ?(?P<low_times>{_MULTIPLE})?"
    rf"(?:[^\d+(]{{0,12}}?(?:[-–—~〜至]|\b(?:to|and|bis|à|до|do)\b)[^\d+(]{{0,5}}?"
    rf"(?P<high>{_DIGITS}) ?(?P<high_times>{_MULTIPLE})?)?"
    rf"\.? ?(?P<after>{_CURRENCY})?"
)
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
"""Alone in a cell, 45.000 is forty-five unless the decimal mark is a comma."""


class Amount(NamedTuple):
    value: float
    """The middle of a range. NaN where there is no number to read."""
    per_year: float = math.nan
    """How many of its periods of pay make a year, if it names one."""
    currency: str = ""


@lru_cache(maxsize=2**14)
def read_amount(cell: str, decimal_mark: str | None = None) -> Amount:
    """Of several figures, the first with a currency counts; if none has one, nothing does."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").split())
    if _PLAIN.fullmatch(text) and not (decimal_mark == "," and AMBIGUOUS.fullmatch(text)):
        return Amount(float(text) if abs(float(text)) < math.inf else math.nan)
    found = list(_RANGE.finditer(text)) if len(text) <= _LONGEST else []
    priced = [match for match in found if match["before"] or match["after"]]
    if not priced and len(found) != 1:
        return Amount(math.nan)
    match = (priced or found)[0]
    ends = [other.start() for other in found if other.start() > match.start()]
    period = _period(text[match.start() : min(ends, default=None)]) or _period(
        text[: match.start()]
    )
    sign = -1 if text[: match.start()] == "-" else 1
    written = match["before"] or match["after"] or ""
    currency = next((code for code, how in _CURRENCIES.items() if re.fullmatch(how, written)), "")
    return Amount(sign * _middle(match), period or math.nan, currency)


def _middle(match: re.Match[str]) -> float:
    low = _figure(match["low"], match["low_times"])
    if not match["high"]:
        return low
    high = _figure(match["high"], match["high_times"])
    if not match["low_times"] and (shared := _figure(match["low"], match["high_times"])) <= high:
        low = shared  # as in 50-60k
    return (low + high) / 2 if low <= high else math.nan


def _figure(digits: str, times: str | None) -> float:
    mark = digits[1] if digits.startswith(("0.", "0,")) else None
    value = Price.fromstring(digits, decimal_separator=mark).amount_float
    multiple = next((n for n, how in _MULTIPLES.items() if re.fullmatch(how, times or "")), 1.0)
    return math.nan if value is None else value * multiple


def _period(text: str) -> float | None:
    """The first period of pay that the text names."""
    named = [(at.start(), n) for n, how in _PERIODS.items() if (at := re.search(how, text))]
    return min(named, key=lambda found: found[0])[1] if named else None
