"""A day whose logs are still coming in is not the newest, and is not ready."""

from datetime import UTC, date, datetime, timedelta

import pytest


def drop_views(board, day, first_hour, last_hour, per_hour=120):
    rows = [
        f"{day} {hour:02}:{n * 60 // per_hour:02}:00,j{n},{day}-{hour}-{n},{int(n % 20 == 0)}"
        for hour in range(first_hour, last_hour)
        for n in range(per_hour)
    ]
    board.drop(f"views-{day}-{first_hour}.csv", *rows, header="timestamp,job_id,view_id,clicked")
    board.ingest()


@pytest.mark.parametrize("closing_hour", [18, 24])
def test_views_that_stop_early(board, closing_hour):
    first, second = date(2026, 3, 1), date(2026, 3, 2)
    drop_views(board, first, 0, closing_hour)
    for start, end in ((0, 1), (1, 12)):
        drop_views(board, second, start, end)
        warehouse = board.warehouse
        assert (warehouse.newest_day(), warehouse.unfinished_day()) == (first, second)
        assert (warehouse.stray_days(), warehouse.missing_kinds(second)) == ([], {"later hours"})
    drop_views(board, second, 12, closing_hour - 1)
    assert (board.warehouse.newest_day(), board.warehouse.missing_kinds(second)) == (second, set())


def test_a_short_day_is_over_once_the_next_has_begun(board):
    for day, end in ((1, 24), (2, 12), (3, 1)):
        drop_views(board, date(2026, 3, day), 0, end)
    assert board.warehouse.newest_day() == date(2026, 3, 2)


def test_todays_counts_are_unfinished_unless_they_are_all_there_is(make_board):
    # In one of these zones, the day cannot end during the test.
    hours = 12 * (datetime.now(UTC).hour >= 18)
    board = make_board(f"timezone=Etc/GMT+{hours}")
    today = (datetime.now(UTC) - timedelta(hours=hours)).date()
    for day in (today, today - timedelta(1)):
        board.drop(f"counts-{day}.csv", *(f"{day},j{n},50,1" for n in range(20)))
        board.ingest()
        assert board.warehouse.newest_day() == day
    assert board.warehouse.unfinished_day() == today
