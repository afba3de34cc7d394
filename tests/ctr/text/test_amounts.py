import math

import pytest

from clicklens.ctr.text.amounts import read_amount


@pytest.mark.parametrize(
    ("cell", "value", "per_year", "currency"),
    [
        ("8333.0", 8333, None, ""),
        ("-1.5e3", -1500, None, ""),
        ("0.125", 0.125, None, ""),
        ("4,5", 4.5, None, ""),
        ("-4,5", -4.5, None, ""),
        ("12%", 12, None, ""),
        ("$30,001", 30_001, None, "$"),
        ("US$0.125", 0.125, None, "USD"),
        ("$18 per hour", 18, 2080, "$"),
        ("$18.50/hr - $21.50/hr", 20, 2080, "$"),
        ("$18 an hour + $500 bonus a year", 18, 2080, "$"),
        ("40 hours a week, $20 hourly", 20, 2080, "$"),
        ("50,000 - 60,000 a year", 55_000, 1, ""),
        ("From $50,000 to $60,000 per annum", 55_000, 1, "$"),
        ("£50-60k p.a.", 55_000, 1, "GBP"),
        ("80K–1.2M USD", 640_000, None, "USD"),
        ("900 - 1.1k", 1000, None, ""),
        ("до $600", 600, None, "$"),
        ("від 20\u00a0000 до 30\u00a0000 грн на місяць", 25_000, 12, "UAH"),
        ("100 тыс. руб. в год", 100_000, 1, "RUB"),
        ("3.500,50 € pro Monat", 3500.5, 12, "EUR"),
        ("45.000 € par an", 45_000, 1, "EUR"),
        ("CHF 95'000", 95_000, None, "CHF"),
        ("Rs. 5,00,000 - 7,00,000 PA", 600_000, 1, "INR"),
        ("4-6 LPA", 500_000, 1, ""),
        ("月薪30,000~40,000元", 35_000, 12, ""),
        ("1-1.5万/月", 12_500, 12, ""),
        ("$1,000 bi-weekly", 1000, 26, "$"),
        ("6 months", 6, None, ""),
    ],
)
def test_amounts_as_feeds_write_them(cell, value, per_year, currency):
    amount = read_amount(cell)
    assert (amount.value, amount.currency) == (pytest.approx(value), currency)
    assert amount.per_year == pytest.approx(per_year or math.nan, nan_ok=True)


@pytest.mark.parametrize(
    "cell", ["", "Competitive", "nan", "inf", "1e999", "2026-03-01", "grade 7, step 2", "9 " * 500]
)
def test_what_holds_no_one_number_is_missing(cell):
    assert math.isnan(read_amount(cell).value)


def test_the_decimal_mark_settles_a_lone_point():
    assert [read_amount("45.000", mark).value for mark in (None, ".", ",")] == [45, 45, 45_000]
    assert read_amount("52000.5", ",").value == 52_000.5


@pytest.mark.parametrize(
    ("cell", "value", "per_year", "currency"),
    [
        ("NZ$70,000 a year", 70_000, 1, "NZD"),
        ("CAD $31/hr", 31, 2080, "CAD"),
        ("$95,000 - $105,000 per year (AUD)", 100_000, 1, "AUD"),
        ("AED 12,000 monthly", 12_000, 12, "AED"),
        ("38 000 kr", 38_000, None, "kr"),
        ("$52,000 + weekly tips", 52_000, None, "$"),
        ("$52,000+ monthly commission", 52_000, None, "$"),
        ("$52,000+ per year", 52_000, 1, "$"),
        ("$52,000 with daily lunch", 52_000, None, "$"),
        ("$52,000, paid weekly", 52_000, None, "$"),
        ("40 hours per week, $52,000", 52_000, None, "$"),
        ("$3,000 sign-on bonus; $26 an hour", 26, 2080, "$"),
        ("$26 (hourly) plus 401(k)", 26, 2080, "$"),
        ("Hourly rate: $26", 26, 2080, "$"),
        ("between 50k and 60k", 55_000, None, ""),
        ("$401k", 401_000, None, "$"),
        ("$1,500 week", 1500, 52, "$"),
        ("$52,000 day shift", 52_000, None, "$"),
        ("£650pw", 650, 52, "GBP"),
        ("£12 p.h.", 12, 2080, "GBP"),
        ("£400 p.d.", 400, 260, "GBP"),
        ("$2,100 semi-monthly", 2100, 24, "$"),
        ("$17.250 - $19.750/hr", 18.5, 2080, "$"),
        ("Rp 25.000 per hour", 25_000, 2080, "IDR"),
        ("Fr. 90’000 – 100’000", 95_000, None, "CHF"),
        ("18 - 22", 20, None, ""),
        ("ab 3.500 brutto", 3500, None, ""),
    ],
)
def test_pay_among_other_words(cell, value, per_year, currency):
    amount = read_amount(cell, is_pay=True)
    assert (amount.value, amount.currency) == (pytest.approx(value), currency)
    assert amount.per_year == pytest.approx(per_year or math.nan, nan_ok=True)


@pytest.mark.parametrize(
    "cell",
    [
        *("0.00", "-999", "$1", "$0 - $80,000", "DOE, 401K match", "403(b)", "Band 6"),
        *("Negotiable + $4,000 car", "$2,000 relocation", "100% commission", "DOE, 25 days off"),
        *("$60,000 (USD or CAD)", "$2,000 every two weeks", "$9,000 per semester", "$60/visit"),
    ],
)
def test_what_is_not_clearly_pay_is_missing(cell):
    assert math.isnan(read_amount(cell, is_pay=True).value)
