"""What a board's way of sending files must not cost it."""

from datetime import date

import pytest

from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import lacks_clicks
from clicklens.lifecycle.days.runs import newest_day


def events(day, count, prefix="v"):
    return [f"@{day}T10:{n:02}:00,a,{prefix}{day}-{n}" for n in range(count)]


def test_a_nightly_file_that_spills_both_ways_wipes_no_day(board):
    board.drop("views-1.csv", *events(1, 30))
    board.drop("views-2.csv", *events(2, 30))
    board.drop("clicks.csv", *events(1, 20), "@2T00:00:05,a,v1-28")
    board.ingest()
    board.drop("clicks.csv", "@1T23:59:59,a,v1-29", *events(2, 20))
    board.ingest()
    assert board.job_days() == [(1, "a", 30, 22), (2, "a", 30, 20)]


def test_a_stray_view_does_not_make_the_newest_day(board):
    board.drop("views.csv", *events(1, 30), "2036-03-01T10:00:00,a,stray")
    board.ingest()
    assert newest_day(board.context, None) == date(2026, 3, 1)


def test_a_clicks_file_covers_the_days_between_its_clicks(board):
    board.drop("views.csv", *(row for day in (1, 2, 3, 4) for row in events(day, 3)))
    board.drop("clicks.csv", *events(1, 1), *events(3, 1))
    board.ingest()
    lacking = [day.day for day in board.warehouse.days() if lacks_clicks(board.warehouse, day)]
    assert lacking == [4]


def test_counts_without_a_date_are_refused_and_not_taken_for_jobs(board):
    board.drop("counts-2026-03-05.csv", "a,Cook,10,1", header="job_id,title,views,clicks")
    [message] = board.ingest()["refused"]
    assert "date" in message


def test_one_bad_count_does_not_decide_how_the_others_are_read(board):
    rows = ("@1;a;2.000;1", "@1;b;1.234;1", "@1;c;1.5;0")
    board.drop("counts.csv", *rows, header="date;job_id;views;clicks")
    board.ingest()
    assert board.job_days() == [(1, "a", 2000, 1), (1, "b", 1234, 1)]


def test_a_banner_above_the_header_is_skipped(board):
    board.drop("counts.csv", "@1,a,5,1", header="#" * 60 + "\ndate,job_id,views,clicks")
    board.ingest()
    assert board.job_days() == [(1, "a", 5, 1)]


def test_the_parts_of_a_first_ingest_outlive_a_lost_catalog(board):
    board.drop("counts.csv", "@1,a,5,1")
    board.ingest()
    board.workspace.catalog.unlink()
    with pytest.raises(ClicklensError, match="missing"):
        board.ingest()
    assert list(board.workspace.warehouse.rglob("*.parquet"))
