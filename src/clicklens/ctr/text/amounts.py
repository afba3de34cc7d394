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
_P = r"(?<![a-z])p\.? ?"  # as in p.w.
_PERIODS = {
    HOURS: rf"{_PER}(?:h\b|hr|hour|st(?:un)?d|heure|hora|uur|godz|час|год(?:\.|ин))"
    rf"|hourly|{_P}hr?\b|[時时][薪給]|/小?[時时]",
    260.0: rf"{_PER}(?:d\b|day|tag|jour|d[ií]a|день)|daily|day rate|{_P}d\b|日[薪給]|/[日天]",
    24.0: "semi[- ]?monthly|twice (?:a |per )?month",
    26.0: rf"{_PER}fortnight|bi[- ]?weekly|fortnightly",
    52.0: rf"{_PER}(?:w\b|wk|week|woche|semaine|semana|недел|тижд)|weekly|{_P}wk?\b",
    MONTHS: rf"{_PER}(?:m\b|mo|mth|m[eê]s|maand|mies|мес|міс)"
    rf"|monthly|{_P}(?:c\.?)?m\b|月[薪給]|/月",
    1.0: rf"{_PER}(?:y\b|yr|year|an|año|jahr|jaar|rok|год|рік)"
    r"|yearly|annual|(?<![a-z])l?p\.?a\b|年[薪収]|/年",
}
_MULTIPLES = {
    1e3: r"k\b|к\b|тыс|тис|千",
    1e4: "万|萬",
    1e5: r"lakh|lac|lpa\b",
    1e6: r"m\b|mio\b|million|млн",
}
_DOLLARS = {
    "USD": r"(?:us|u\.s\.) ?(?:\$|dollars?)|\$ ?us",
    "AUD": r"au?\$|australian dollars?",
    "BRL": r"r\$",
    "CAD": r"(?:ca?|can|cdn)\$|\$ ?cdn|canadian dollars?",
    "HKD": r"hk ?\$",
    "MXN": r"me?x\$",
    "NZD": r"nz ?\$",
    "SGD": r"sg?\$",
    "TWD": r"nt ?\$",
    **{code.upper(): code for code in ("ars", "clp", "cop", "jmd", "ttd")},
}
"""The currencies that are also written with a bare $."""
_CODES = """
    aed bdt bgn bhd byn czk dkk egp gel ghs huf idr ils isk jod kes krw kwd kzt lkr mad myr ngn nok
    omr pen php pkr qar ron rsd sar sek thb try uzs vnd zar
"""
_SIGNS = {
    **_DOLLARS,
    "EUR": "€|euros?",
    "GBP": "£|pounds",
    "INR": "₹|rs",
    "UAH": "₴|грн",
    "RUB": "₽|руб",
    "PLN": "zł",
    "JPY": "¥|円",
    "CHF": "s?fr",
    "CNY": "rmb",
    "CZK": "kč",
    "IDR": "rp",
    "ILS": "₪",
    "KRW": "₩",
    "KZT": "₸",
    "MYR": "rm",
    "NGN": "₦",
    "PHP": "₱",
    "THB": "฿",
    "TRY": "₺|tl",
    "VND": "₫",
}
_CURRENCIES = {
    **{code.upper(): code for code in _CODES.split()},
    **{code: rf"{code.lower()}|{signs}" for code, signs in _SIGNS.items()},
    "$": r"\$|dollars?",
    "kr": "kr",
}
_STANDS_FOR = {"$": _DOLLARS.keys(), "kr": {"DKK", "ISK", "NOK", "SEK"}}


def _any_of(patterns: dict[float, str] | dict[str, str]) -> str:
    return "|".join(patterns.values())


_CURRENCY = rf"(?<![a-z])(?:{_any_of(_CURRENCIES)})(?![a-z])|[$€£]"
_DIGITS = r"\d+(?:[.,]\d+|[ ']\d{3}(?!\d))*"
_MULTIPLE = _any_of(_MULTIPLES)
_RANGE = re.compile(
    rf"(?P<before>{_CURRENCY})?\.? ?(?P<low>{_DIGITS}) ?(?P<low_times>{_MULTIPLE})?"
    rf"(?:[^\d+(]{{0,12}}?(?:[-–—~〜至]|\b(?:to|and|bis|à|до|do)\b)[^\d+(]{{0,5}}?"
    rf"(?P<high>{_DIGITS}) ?(?P<high_times>{_MULTIPLE})?)?"
    rf"\.? ?(?P<after>{_CURRENCY})?"
)
_APOSTROPHES = str.maketrans("’‘ʼ´`−", "'''''-")
_CLAUSE_END = re.compile(
    r"(\+(?! ?(?:/|per\b|an?\b))|[;|&(]|,(?!\d)| - (?!\W?\d)|\b(?:plus|with|and|[ie][nx]cl\w*))"
)
_NO_AMOUNT = re.compile(r"(?<![\d$€£.,])(?:401 ?\(?k|403 ?\(?b)\b|\bpaid \w+ly")
"""American pension plans, and how often the pay is transferred."""
_WORKING_TIME = re.compile(
    rf"(?<![\d$€£.,])\d[\d.,-]* ?(?:%|(?:hours|hrs|days|weeks|months)\b(?: ?{_PER}\w+)?)"
)
_EXTRA = re.compile(
    r"bonus|commission|allowance|stipend|relocation|sign[- ]?on|signing|\btips|equity|stock|pension"
    r"|prämie|provision|\bprimes?\b|бонус|прем[иі]"
)
_BARE_PERIOD = re.compile(r" ?(?:hr|hour|day|wk|week|mo|mth|month|yr|year|monatlich)\W*")
_SOME_PERIOD = re.compile(r"\b(?:per|every)\b|/ ?(?:shift|visit|mile)")
_LEAST_BARE_PAY = 1_000  # among words, a smaller figure is as likely a grade as an hourly rate
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
"""Alone in a cell, 45.000 goes by the decimal mark. Without one, it is thousands only in pay."""


class Amount(NamedTuple):
    value: float
    """The middle of a range. NaN where there is no number to read."""
    per_year: float = math.nan
    """How many of its periods of pay make a year, if it names one."""
    currency: str = ""
    """Its ISO code, or a sign that several currencies share."""

    def may_be_in(self, currency: str) -> bool:
        shared = _STANDS_FOR.get(self.currency, ())
        return not currency or self.currency in ("", currency) or currency in shared

    def priced_in(self, currency: str) -> "Amount":
        """With this currency, unless it names another itself, or is no amount."""
        is_open = currency and self.may_be_in(currency) and not math.isnan(self.value)
        return self._replace(currency=currency) if is_open else self


@lru_cache(maxsize=2**14)
def read_amount(cell: str, decimal_mark: str | None = None, is_pay: bool = False) -> Amount:
    """Of several figures, the first with a currency counts; if none has one, nothing does.

    With `is_pay`, neither does a bonus or the like, nor the 0, 1 or -1 that stands for no amount.
    """
    text = " ".join(unicodedata.normalize("NFKC", cell.translate(_APOSTROPHES)).casefold().split())
    may_be_thousands = decimal_mark == "," or (is_pay and decimal_mark is None)
    if _PLAIN.fullmatch(text) and not (may_be_thousands and AMBIGUOUS.fullmatch(text)):
        amount = Amount(float(text) if abs(float(text)) < math.inf else math.nan)
    elif len(text) > _LONGEST:
        amount = Amount(math.nan)
    else:
        amount = _read_text(_NO_AMOUNT.sub(" ; ", text), decimal_mark, is_pay)
    return Amount(math.nan) if is_pay and (amount.value <= 0 or amount.value == 1) else amount


def has_decimal_point(cell: str) -> bool:
    """For a plain number whose point cannot mark thousands."""
    return "." in cell and bool(_PLAIN.fullmatch(cell)) and not AMBIGUOUS.fullmatch(cell)


def read_period(cell: str) -> float:
    """How many make a year, for a cell such as HOURLY, month or per_annum. Otherwise NaN."""
    text = re.sub(r"[_-]", " ", cell.casefold()).strip()
    return _period(text) or _period(f"per {text}") or math.nan


def read_currency(cell: str) -> str:
    """For a cell such as EUR or £. A code or a name that is not known here is kept as it is."""
    found = _currencies(text := cell.casefold().strip())
    return min(found - {"$"} or found, default=text.upper() if re.match(r"\w{3}", text) else "")


def words_after_figures(cell: str) -> set[str]:
    """The words that may be units: not the "to" of a range, a period of pay, or the e of 1e3."""
    text = re.sub(rf"\b(?:to|and|or|bis|à|до|do)\b|{_PER}.*", " ; ", cell.casefold())
    words = re.findall(r"\d[\s+-]*(%|[^\W\d_]+)", text)
    return set() if _PLAIN.fullmatch(text.strip()) else {one for one in words if not _period(one)}


def is_multiple(word: str) -> bool:
    return bool(re.fullmatch(_MULTIPLE, word))


def _read_text(whole: str, decimal_mark: str | None, is_pay: bool) -> Amount:
    text = _basic_pay(whole) if is_pay else whole
    found = list(_RANGE.finditer(text))
    priced = [match for match in found if match["before"] or match["after"]]
    if not priced and len(found) != 1:
        return Amount(math.nan)
    match = (priced or found)[0]
    end = min((other.start() for other in found if other.start() > match.start()), default=None)
    before, after = text[: match.start()] * (match is found[0]), text[match.end() : end]
    rest = _rest_of_clause(after)
    rest = f" per {rest}" if is_pay and _BARE_PERIOD.fullmatch(rest) else rest  # as in $800 week
    period = _period(match[0] + rest) or _period(before)
    if is_pay and not period and _SOME_PERIOD.search(rest):  # such as a shift, or two weeks
        return Amount(math.nan)
    currencies = _currencies(match[0])
    if currencies <= {"$"} and (currencies or period):  # as in $90,000 a year (CAD)
        currencies |= _currencies(f"{before} {after}")
    currency, *others = sorted(currencies - {"$"}) or currencies or [""]
    # An hour's pay has no thousands in these currencies, so $22.500 has three decimals.
    is_small = period == HOURS and currency in ("", "$", "USD", "AUD", "CAD", "CHF", "EUR", "GBP")
    low, high = _ends(match, has_decimals=is_small and decimal_mark != ",")
    has_unit = currency or period or match["low_times"] or match["high_times"]
    is_among_words = not has_unit and any(map(str.isalpha, whole))
    if others or low > high or (is_pay and (not low or (is_among_words and low < _LEAST_BARE_PAY))):
        return Amount(math.nan)
    return Amount((low + high) / (-2 if before == "-" else 2), period or math.nan, currency)


def _basic_pay(text: str) -> str:
    """Without working times, without what is added to the pay, and without clauses on extras."""
    text = re.split(r" \+|\bplus\b", _WORKING_TIME.sub(" ; ", text))[0]
    return "".join(clause for clause in _CLAUSE_END.split(text) if not _EXTRA.search(clause))


def _rest_of_clause(text: str) -> str:
    """The next clause belongs to it if that is a period and nothing else, as in `$20 (hourly)`."""
    own, _, following, *_ = [*_CLAUSE_END.split(text), "", ""]
    return own + following * bool(re.fullmatch(rf"\W*(?:{_any_of(_PERIODS)})\w*\W*", following))


def _currencies(text: str) -> set[str]:
    return {
        next(code for code, how in _CURRENCIES.items() if re.fullmatch(how, written))
        for written in re.findall(_CURRENCY, text)
    }


def _ends(match: re.Match[str], has_decimals: bool) -> tuple[float, float]:
    """A range's lower and upper end. A single figure is both."""
    low = _figure(match["low"], match["low_times"], has_decimals)
    if not match["high"]:
        return low, low
    high = _figure(match["high"], match["high_times"], has_decimals)
    shared = _figure(match["low"], match["high_times"], has_decimals)  # as in 50-60k
    return (shared if not match["low_times"] and shared <= high else low), high


def _figure(digits: str, times: str | None, has_decimals: bool) -> float:
    mark = digits[1] if digits.startswith(("0.", "0,")) else None
    mark = "." if has_decimals and AMBIGUOUS.fullmatch(digits) else mark
    value = Price.fromstring(digits, decimal_separator=mark).amount_float
    multiple = next((n for n, how in _MULTIPLES.items() if re.fullmatch(how, times or "")), 1.0)
    return math.nan if value is None else value * multiple


def _period(text: str) -> float | None:
    """The first period of pay that the text names."""
    named = [(at.start(), n) for n, how in _PERIODS.items() if (at := re.search(how, text))]
    return min(named, key=lambda found: found[0])[1] if named else None
