import numpy as np
import pandas as pd
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import read_numbers
from clicklens.settings.loading import load_settings

VALUES = [[1.5, -2, 1234], [0.001, 4.125, 6]]


@pytest.fixture
def numbers(write):
    return lambda content: read_numbers(write("table.txt", content), load_settings())


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("a,b,c\n1.5,-2,1234\n0.001,4.125,6\n", None),
        ("1.5,-2,1234\n1e-3,4.125,6\n", None),
        ("  1.5  -2     1234\n  0.001 4.125  6\n", None),
        ("1,5;-2;1.234\n0,001;4,125;6\n", None),
        ("1,5\t-2\t1234\n0,001\t4,125\t6\n", None),
        ("0,1,2\n1.5,-2,1234\n0.001,4.125,6\n", None),
        (",0,1,2\n0,1.5,-2,1234\n1,0.001,4.125,6\n", ["0", "1"]),
        ("land,2024,2025,2026\nx,1.5,-2,1234\ny,0.001,4.125,6\n", ["x", "y"]),
        ("id,a,b,c,kind\n007,1.5,-2,1234,x\n8,0.001,4.125,6,y\n", ["007", "8"]),
        (
            'Sales,,,\n\nsite,a,b,c\nx,1.5,-2,"1,234"\ny,0.001,4.125,6\nTotal,1.5,2,1240\n',
            ["x", "y"],
        ),
        ('[{"a": 1.5, "b": -2, "c": 1234}, {"c": 6, "b": 4.125, "a": 0.001}]', None),
    ],
)
def test_a_table_as_people_save_it(numbers, content, labels):
    table = numbers(content)
    assert (table.values.tolist(), table.labels, table.report.read) == (VALUES, labels, 2)
    assert len(table.columns) == 3


def test_small_whole_numbers_in_the_first_row_are_data(numbers):
    assert numbers("0,1,2\n3,5,4\n").values.tolist() == [[0, 1, 2], [3, 5, 4]]
    assert numbers("7\n8\n").values.tolist() == [[7], [8]]


def test_rows_with_gaps_are_rejected_with_their_column(numbers):
    table = numbers("a,b\n1,2\n3,\n5,six\n7\ninf,8\n9,10\n11,12\n")
    assert (table.values.tolist(), table.lines.tolist()) == ([[1, 2], [9, 10], [11, 12]], [2, 7, 8])
    assert [(one.line, one.reason[:17]) for one in table.report.examples] == [
        (3, "b is missing"),
        (4, "b is not a number"),
        (5, "the row has fewer"),
        (6, "a is not a number"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\nx,y\n", "no column of numbers"),
        ("a;b\n1.234;2\n", "decimal_mark"),
        ("a,b\n" + "1,2\n1,2\n3,\n" * 20, "20 of 60 rows"),
    ],
)
def test_what_pca_cannot_use_is_refused(numbers, content, cause):
    with pytest.raises(ClicklensError, match=cause):
        numbers(content)


@pytest.mark.parametrize("format_", ["csv", "parquet"])
def test_a_wide_table_comes_back_bit_for_bit(tmp_path, format_):
    values = np.random.default_rng(0).normal(size=(40, 300)) * np.logspace(-20, 20, 300)
    frame = pd.DataFrame(values).add_prefix("x")
    getattr(frame, f"to_{format_}")(tmp_path / "table", index=False)
    assert np.array_equal(read_numbers(tmp_path / "table", load_settings()).values, values)
