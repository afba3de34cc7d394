"""A workspace of the first release goes on as if nothing had changed."""

import json
import shutil
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from clicklens.lifecycle.days.staleness import stale_days
from clicklens.warehouse.days.users import days_with_users

RELATIONS = ("jobs", "job_days", "views", "clicks", "rejects")


@pytest.fixture
def board(board, tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "release" / "format-1.zip", tmp_path)
    shutil.rmtree(board.workspace.cache)
    return board


def contents(board):
    return [board.sql(f"from {name} order by all") for name in RELATIONS]


def format_of(board):
    return json.loads(board.workspace.catalog.read_bytes())["format_version"]


def test_reading_it_writes_nothing_and_shows_no_stale_day(board):
    before = board.workspace.catalog.read_bytes()
    assert stale_days(board.warehouse) == []
    assert board.warehouse.newest_day() == date(2026, 3, 14)
    assert board.workspace.catalog.read_bytes() == before


def test_equal_content_is_not_stale_however_often_it_is_built_again(board):
    before, logs = contents(board), board.workspace.logs
    board.ingest()
    assert (format_of(board), contents(board)) == (3, before)
    for name in ("jobs.csv", "views-2026-03-14.csv"):  # other bytes, and the same rows
        header, *rows = (logs / name).read_text().splitlines()
        (logs / name).write_text("\n".join([header, *reversed(rows), ""]))
    assert board.ingest()["days"] == []
    assert stale_days(board.warehouse) == []
    board.ingest(reload=True)
    assert (contents(board), stale_days(board.warehouse)) == (before, [])
    board.command("artifacts", "verify")


def test_new_rows_meet_the_old_parts_and_a_real_change_is_stale(board):
    [(job, view)] = board.sql(
        "select job_id, view_id from views anti join clicks using (view_id) limit 1"
    )
    [(clicks,)] = board.sql("select sum(clicks) from job_days")
    board.drop("clicks-late.csv", f"2026-03-14T23:59:59,{job},{view}")
    board.drop("views-next.csv", "2026-03-15T10:00:00,new,v1")
    board.ingest()
    assert board.sql("select sum(clicks) from job_days") == [(clicks + 1,)]
    assert board.sql("select day from views where job_id = 'new'") == [(date(2026, 3, 15),)]
    assert stale_days(board.warehouse) == [date(2026, 3, 14)]


def test_an_application_finds_its_click_in_the_old_parts(board):
    [(job, user)] = board.sql("select job_id, user_id from clicks order by all limit 1")
    before = board.job_days()
    assert days_with_users(board.warehouse) == {date(2026, 3, 14)}
    header = "timestamp,job_id,user_id"
    board.drop("applications.csv", f"2026-03-16T10:00:00,{job},{user}", header=header)
    board.ingest()
    assert board.sql("select job_id, user_id from views where applied") == [(job, user)]
    assert (board.job_days(), stale_days(board.warehouse)) == (before, [])


def test_a_user_is_erased_from_the_old_parts(board):
    [(user,)] = board.sql("select min(user_id) from clicks")
    before = board.job_days()
    assert board.document("forget", "--user", user)["clicks"] > 0
    parts = board.workspace.warehouse.rglob("*.parquet")
    assert all(user not in pq.read_table(part).to_pydict().get("user_id", []) for part in parts)
    assert (board.job_days(), stale_days(board.warehouse)) == (before, [])
