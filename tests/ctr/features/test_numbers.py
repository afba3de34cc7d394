import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.numbers import Curve, NumberColumn


def paying(*salaries):
    extras = pa.array([{"Salary": cell} for cell in salaries], pa.map_(pa.string(), pa.string()))
    blank = pa.nulls(len(salaries), pa.string())
    return Jobs.of(pa.table({"title": blank, "description": blank, "extras": extras}))


def test_periods_of_pay_are_brought_to_a_year():
    jobs = paying("$20 an hour", "$4,000 a month", "$50k a year", "$25", "60000", "DOE", None)
    values = NumberColumn.learn("salary", jobs).read(jobs)
    expected = [41_600, 48_000, 50_000, 52_000, 60_000, np.nan, np.nan]
    assert values == pytest.approx(expected, nan_ok=True)


def test_a_column_of_bare_amounts_keeps_its_unit_and_its_currency():
    column = NumberColumn.learn("salary", paying("до $600", "$900", "1200"))
    values = column.read(paying("$700", "$12,000 a year", "25 000 грн", "90000"))
    assert values == pytest.approx([700, 1000, np.nan, 90_000], nan_ok=True)


def test_a_curve_follows_a_bend_and_holds_outliers_in():
    values = np.random.default_rng(0).lognormal(10, 0.5, 2000)
    curve = Curve.learn(np.append(values, [1e15, np.nan]))
    truth = np.sin(2 * np.log(values.clip(*curve.knots[[0, -1]])))
    columns = np.column_stack([curve.basis(values), np.ones(len(values))])
    assert np.std(columns @ np.linalg.lstsq(columns, truth)[0] - truth) < 0.05 * truth.std()
    huge, top, missing = curve.basis(np.array([1e15, values.max(), np.nan]))
    assert huge.tolist() == top.tolist()
    assert missing.tolist() == [0] * 6 + [1]
