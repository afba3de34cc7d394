"""Files that go, and files that come in their place."""

from datetime import date

import pytest

from clicklens.warehouse import ingest

NO_IDS = "timestamp,job_id"


def views(board, name, *times, job="a"):
    return board.drop(
        f"views/{name}.csv", *(f"@1T{time}:00,{job}" for time in times), header=NO_IDS
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("dt=2026-03-01/part-00000-1f3a", "dt=2026-03-01/part-00000-9c07"),
        ("dt=2026-03-01/1f3a", "dt=2026-03-01/9c07"),
        ("morning", "whole-day"),
    ],
)
def test_a_file_that_tells_a_removed_one_again_replaces_it(board, old, new):
    path = views(board, old, "10:00", "10:01")
    board.ingest()
    path.unlink()
    views(board, new, "10:00", "10:01", "10:02")
    assert board.ingest()["replaced"] == {f"logs/views/{old}.csv": 2}
    assert board.job_days() == [(1, "a", 3, 0)]


def test_a_rewrite_may_correct_every_row_and_have_fewer_parts(board):
    old = [views(board, "part-0-aaa", "10:00", "12:00"), views(board, "part-1-aaa", "11:00")]
    board.ingest()
    for path in old:
        path.unlink()
    views(board, "part-0-bbb", "10:00", "11:00", job="b")
    board.ingest()
    assert board.job_days() == [(1, "b", 2, 0)]


def test_the_old_part_may_go_after_the_new_one_has_come(board):
    old = views(board, "dt=2026-03-01/part-0-aaa", "10:00", "10:01")
    board.ingest()
    views(board, "dt=2026-03-01/part-0-bbb", "10:00", "10:01", "10:02")
    board.ingest()
    old.unlink()
    board.ingest()
    assert board.job_days() == [(1, "a", 3, 0)]


def test_a_partition_that_is_put_back_counts_again(board):
    for run, times in [("aaa", ["10:00"]), ("bbb", ["10:00", "10:01"]), ("aaa", ["10:00"])]:
        path = views(board, f"dt=2026-03-01/part-0-{run}", *times)
        board.ingest()
        assert board.job_days() == [(1, "a", len(times), 0)]
        path.unlink()


def test_a_rewritten_partition_of_counts_loses_the_jobs_that_it_no_longer_has(board):
    old = board.drop("counts/dt=2026-03-01/part-0-aaa.csv", "@1,a,5,1", "@1,b,5,1", "@1,c,5,1")
    board.ingest()
    old.unlink()
    board.drop("counts/dt=2026-03-01/part-0-bbb.csv", "@1,a,6,1")
    board.ingest()
    assert board.job_days() == [(1, "a", 6, 1)]


def test_files_that_are_removed_once_loaded_keep_their_rows(board):
    for hour in (10, 11):
        path = views(board, f"dt=2026-03-01/part-0-{hour}h", f"{hour}:00", f"{hour}:59")
        assert ingest(board.context).warnings == []
        path.unlink()
    views(board, "dt=2026-03-01/second-server", "11:30")
    [warning] = ingest(board.context).warnings
    assert "part-0-11h.csv is gone, but its rows still count" in warning
    assert board.job_days() == [(1, "a", 5, 0)]


SNAPSHOTS = {1: ["a,Cook,@1"], 5: ["a,Chef,@1", "b,Clerk,@3"], 8: ["a,Cook,@1"]}


@pytest.mark.parametrize("batches", [[(1, 5, 8)], [(1,), (8,), (5,)]])
def test_a_changed_text_dates_from_its_snapshot_in_any_order_of_loading(board, batches):
    for batch in batches:
        for day in batch:
            board.drop(f"jobs-2026-03-0{day}.csv", *SNAPSHOTS[day], header="job_id,title,posted_at")
        board.ingest()
    titles = []
    for day in (2, 4, 5, 8):
        with board.warehouse.window(date(2026, 3, day), 28) as window:
            titles += window.execute(
                "select list(title order by job_id) from window_jobs"
            ).fetchone()
    assert titles == [["Cook"], ["Cook", "Clerk"], ["Chef", "Clerk"], ["Cook", "Clerk"]]


def test_a_change_that_nothing_dates_is_spoken_of(board):
    for title in ("Cook", "Chef"):
        board.drop("jobs.csv", f"a,{title},@1", header="job_id,title,posted_at")
        warnings = ingest(board.context).warnings
    assert "past days see the change" in warnings[0]
