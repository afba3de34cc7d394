"""A change to the reading settings reaches the days that are loaded."""

from datetime import date

import pytest

from clicklens.warehouse import ingest

HEADER = "timestamp,job_id,event,user_agent"
ROWS = ["@2T02:00:00,a,view,Firefox", "@2T12:00:00,a,view,Acme", "@2T12:00:05,a,tapped,Firefox"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("crawlers=[acme]", [(2, "a", 1, 0)]),
        ("log_timezone=Asia/Tokyo", [(1, "a", 1, 0), (2, "a", 1, 0)]),
        ("events.clicks=[tapped]", [(2, "a", 2, 1)]),
    ],
)
def test_the_files_are_read_again(make_board, setting, expected):
    board, changed = make_board(), make_board(setting)
    board.drop("events.csv", *ROWS, header=HEADER)
    board.ingest()
    assert board.job_days() == [(2, "a", 2, 0)]
    assert changed.statuses() == {"events.csv": "loaded"}
    assert (board.job_days(), changed.warehouse.days_with_old_rules()) == (expected, [])
    assert changed.statuses() == {"events.csv": "unchanged"}


def test_a_file_that_is_gone_keeps_the_old_rules_and_a_copy_does_not_count_twice(make_board):
    board, changed = make_board(), make_board("log_timezone=Europe/London", "crawlers=[acme]")
    rows = [f"@2T1{hour}:00:00,a,view,Firefox" for hour in range(4)]
    gone = [board.drop("events-1.csv", "@1T12:00:00,a,view,Acme", header=HEADER)]
    gone.append(board.drop("events-2.csv", *rows[:3], header=HEADER))
    board.drop("events-all.csv", *rows, header=HEADER)
    board.ingest()
    for path in gone:
        path.unlink()
    shifted = make_board("log_timezone=Europe/Paris", "crawlers=[acme]")
    for each in (changed, shifted):
        each.ingest()
        assert board.job_days() == [(1, "a", 1, 0), (2, "a", 4, 0)]
        assert each.warehouse.days_with_old_rules() == [date(2026, 3, 1)]
    status = board.document(
        "status", "--set", "crawlers=[acme]", "--set", "log_timezone=Europe/Paris"
    )
    assert status["old_rules"] == ["2026-03-01"]
    assert "old rules" in [one["kind"] for one in status["attention"]]


def test_a_refused_file_gets_another_try_and_keeps_its_rows_if_it_is_refused_again(make_board):
    board = make_board()
    board.drop("counts.csv", "01/02/2026,a,5,1")
    assert "date_format" in board.ingest()["refused"][0]
    make_board("date_format='%d/%m/%Y'").ingest()
    assert board.warehouse.days() == [date(2026, 2, 1)]
    summary = ingest(board.context)
    assert (summary.refused, "keep the rows" in summary.warnings[0]) == ([], True)
    assert board.warehouse.days_with_old_rules() == [date(2026, 2, 1)]
    make_board("date_format='%m/%d/%Y'").ingest()
    assert board.warehouse.days() == [date(2026, 1, 2)]
