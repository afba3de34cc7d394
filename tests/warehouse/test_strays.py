"""A few rows of another day do not make it the newest."""

from datetime import date

import pytest

from clicklens.warehouse import ingest
from clicklens.warehouse.days import strays


def counts(day, jobs, views=50):
    return [f"{day},j{job},{views},1" for job in range(jobs)]


@pytest.mark.parametrize(("day", "is_apart"), [("2026-03-03", False), ("2026-07-01", True)])
def test_two_stray_rows(board, day, is_apart):
    stray = counts(day, 2, views=5000)
    board.drop("counts_1.csv", *counts("@1", 20), *counts("@2", 20), *([] if is_apart else stray))
    board.drop("counts_2.csv", *(stray if is_apart else []))
    [warning] = ingest(board.context).warnings
    assert f"The newest day is 2026-03-02. The few rows dated {day}" in warning
    warehouse = board.warehouse
    assert (warehouse.newest_day(), warehouse.stray_days()) == (
        date(2026, 3, 2),
        [date.fromisoformat(day)],
    )
    assert is_apart or warehouse.missing_kinds(date.fromisoformat(day)) == {"counts"}

    board.drop("counts_3.csv", *counts("@3", 20)[2:])
    board.ingest()
    assert board.warehouse.newest_day() == date(2026, 3, 3)


def test_more_rows_of_tomorrow_in_a_file_that_is_plainly_todays(board):
    board.drop("counts.csv", *counts("@1", 100), *counts("@2", 9))
    board.ingest()
    assert board.warehouse.newest_day() == date(2026, 3, 1)


def test_a_quiet_day_is_real_and_so_is_a_board_that_has_shrunk(board):
    board.drop("counts_1.csv", *counts("@1", 100), *counts("@2", 100), *counts("@3", 30, views=20))
    board.drop("counts_2.csv", *counts("@4", 2), *counts("@5", 2))
    board.ingest()
    assert board.warehouse.newest_day() == date(2026, 3, 3)
    board.drop("counts_3.csv", *counts("@6", 2))
    board.ingest()
    assert board.warehouse.newest_day() == date(2026, 3, 6)


def test_a_day_that_has_not_come_is_never_the_newest(board, monkeypatch):
    """The first release loaded such rows. Here the clock is put back instead."""
    board.drop("counts.csv", "@1,a,100,9", "@8,a,100,9")
    board.ingest()
    monkeypatch.setattr(strays, "_today", lambda zone: date(2026, 3, 2))
    assert board.warehouse.newest_day() == date(2026, 3, 1)
