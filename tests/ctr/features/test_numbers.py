import json

import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.numbers import Curve, NumberColumn
from clicklens.ctr.packing import pack, unpack


def paying(*salaries, header="Salary", **others):
    rows = zip(salaries, *others.values(), strict=True)
    rows = [dict(zip([header, *others], row, strict=True)) for row in rows]
    extras = pa.array(rows, pa.map_(pa.string(), pa.string()))
    blank = pa.nulls(len(salaries), pa.string())
    return Jobs.of(pa.table({"title": blank, "description": blank, "extras": extras}))


def test_periods_of_pay_are_brought_to_a_year():
    jobs = paying("$20 an hour", "$4,000 a month", "$50k a year", "$25", "60000", "DOE", None)
    values = NumberColumn.learn("salary", jobs).read(jobs)
    expected = [41_600, 48_000, 50_000, 52_000, 60_000, np.nan, np.nan]
    assert values == pytest.approx(expected, nan_ok=True)


def test_a_column_of_bare_amounts_keeps_its_unit_and_its_currency():
    column = NumberColumn.learn("salary", paying("до $600", "$900", "1200"))
    values = column.read(paying("$700", "$12,000 a year", "25 000 грн", "9000"))
    assert values == pytest.approx([700, 1000, np.nan, 9000], nan_ok=True)


@pytest.mark.parametrize(
    ("usual", "read"), [("$50,000", [1, 1, 0, 0]), ("$50,000 AUD", [1, 0, 1, 0])]
)
def test_a_bare_dollar_sign_is_the_boards_own(usual, read):
    column = NumberColumn.learn("salary", paying(usual, usual, "S$50,000"))
    values = column.read(paying("$40,000", "US$40,000", "A$40,000", "R$ 40.000"))
    assert np.nan_to_num(values).tolist() == [40_000 * is_read for is_read in read]


@pytest.mark.parametrize(
    ("header", "expected"),
    [("hourly_rate", np.nan), ("Offered salary", np.nan), ("years", 0), ("pay_grade", 0)],
)
def test_zero_is_no_pay_but_is_a_number(header, expected):
    jobs = paying("0", "12", "15", header=header)
    assert NumberColumn.learn(header, jobs).read(jobs)[0] == pytest.approx(expected, nan_ok=True)


def test_a_lone_point_in_pay_marks_thousands_unless_the_column_has_decimals():
    for cells, expected in {
        "800 1.200 2.500": [800, 1200, 2500],
        "9.5 17.125": [9.5, 17.125],
    }.items():
        jobs = paying(*cells.split())
        assert NumberColumn.learn("salary", jobs).read(jobs).tolist() == expected
    column = NumberColumn.learn("salary", paying("50000", "60000", "70000"))
    assert column.read(paying("26.000")).tolist() == [26_000]


def test_pay_that_is_far_from_the_rest_is_hourly_or_missing():
    column = NumberColumn.learn("salary", paying("50000", "60000", "70000"))
    values = column.read(paying("17.5", "350", "1", "$5,000 an hour", "400000"))
    assert values == pytest.approx([36_400, np.nan, np.nan, np.nan, 400_000], nan_ok=True)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("experience", "6 months|3 years|1 Year|5+ yrs|2 to 4 years|2", [0.5, 3, 1, 5, 3, 2]),
        ("experience", "2 years|2 years|6 months to 10 years|6m|9 hours", [2, 2, *[np.nan] * 3]),
        ("experience", "2|3|6 months", [2, 3, np.nan]),
        ("years_experience", "2|3|6 months", [2, 3, 0.5]),
        ("commute", "5 km|12km|3 miles|500 m", [5, 12, np.nan, np.nan]),
        ("staff", "900|80k|1.2m|500k-1.5m|1e3", [900, 8e4, 1.2e6, 1e6, 1000]),
        ("hours", "40 hours per week|20 hrs/week|37.5", [2080, 1040, np.nan]),
        ("remote_days", "2|3|3 days a week", [2, 3, np.nan]),
        ("rate", "500 per day|600 per day|550", [130_000, 156_000, np.nan]),
        ("openings", "1 opening|3 openings|4", [1, 3, 4]),
        ("bonus", "$20 an hour|50000 a year|40000 yearly", [41600, 5e4, 4e4]),
    ],
)
def test_units_are_converted_or_the_cell_is_missing(header, cells, expected):
    jobs = paying(*cells.split("|"), header=header)
    values = NumberColumn.learn(header, jobs).read(jobs)
    assert values == pytest.approx(expected, nan_ok=True)


def test_columns_beside_the_pay_give_its_period_and_currency():
    jobs = paying(
        *("25", "5000", "60000", "200", "70000", "$30 an hour", "9000", None),
        pay_period=["HOURLY", "month", "Annual", "per_day", "HOURLY", "YEARLY", "MONTHLY", None],
        currency=["USD", "usd", "USD", None, "USD", "USD", "PLN", "USD"],
    )
    column = NumberColumn.learn("salary", jobs)
    expected = [52_000, 60_000, 60_000, 52_000, 70_000, 62_400, np.nan, np.nan]
    assert column.read(jobs) == pytest.approx(expected, nan_ok=True)
    assert column.columns_read == ["salary", "pay_period", "currency"]

    named = paying(
        *("4000", "60000", "70000", "900000", "0", "0"),
        salary_type=["month", *["year"] * 5],
        currency=["EUR", "Euro", "n/a", "Japanese yen", "Japanese yen", "Japanese yen"],
    )
    expected = [48_000, 60_000, 70_000, *[np.nan] * 3]
    assert NumberColumn.learn("salary", named).read(named) == pytest.approx(expected, nan_ok=True)

    transferred = paying("50000", "60000", "70000", pay_frequency=["weekly", "monthly", "biweekly"])
    assert NumberColumn.learn("salary", transferred).read(transferred).tolist() == [5e4, 6e4, 7e4]


def test_a_model_of_format_2_reads_plain_amounts_as_it_learned_them(tmp_path):
    pack(NumberColumn("salary", None, "USD", False, 60_000.0), tmp_path, "column")
    stored = json.loads((tmp_path / "column.json").read_text())
    for added in ("is_pay", "measure", "period_column", "currency_column"):
        del stored["fields"][added]
    (tmp_path / "column.json").write_text(json.dumps(stored))
    values = unpack(tmp_path.joinpath, "column").read(paying("0", "17.5", "$900", "DOE + 401k"))
    assert values == pytest.approx([0, 17.5, 900, np.nan], nan_ok=True)


def test_a_curve_follows_a_bend_and_holds_outliers_in():
    values = np.random.default_rng(0).lognormal(10, 0.5, 2000)
    curve = Curve.learn(np.append(values, [1e15, np.nan]))
    truth = np.sin(2 * np.log(values.clip(*curve.knots[[0, -1]])))
    columns = np.column_stack([curve.basis(values), np.ones(len(values))])
    assert np.std(columns @ np.linalg.lstsq(columns, truth)[0] - truth) < 0.05 * truth.std()
    huge, top, missing = curve.basis(np.array([1e15, values.max(), np.nan]))
    assert huge.tolist() == top.tolist()
    assert missing.tolist() == [0] * 6 + [1]
