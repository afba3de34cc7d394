"""The history of jobs, from files that come in any order."""

from datetime import date

import pytest

from clicklens.warehouse import ingest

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


def test_undated_files_that_arrive_together_and_disagree_are_held_until_one_goes(board):
    board.drop("jobs.csv", "1,Senior Nurse", "2,Cook")
    old = board.drop("jobs_old.csv", "1,Nurse", "2,Cook")
    board.drop("jobs_more.csv", "3,Clerk")
    message = board.command("ingest", status=1).stderr
    assert all(text in message for text in ("jobs_old.csv", "Senior Nurse", ": replace}"))
    assert board.sql("select title from jobs") == [("Clerk",)]
    old.unlink()
    board.command("ingest")
    assert board.sql("select title from jobs where job_id = '1'") == [("Senior Nurse",)]


def test_a_declaration_or_a_time_says_which_of_them_is_newer(make_board):
    board, header = make_board("overlap={jobs_a.csv: replace}"), "job_id,title,updated_at"
    board.drop("jobs_a.csv", "1,New")
    board.drop("jobs_b.csv", "1,Old")
    board.drop("jobs_c.csv", "2,New,@1T15:00:00", header=header)
    board.drop("jobs_d.csv", "2,Old,@1T09:00:00", header=header)
    assert (board.ingest()["refused"], board.sql("select title from jobs")) == ([], [("New",)] * 2)


def feed(board, name, publisher, jobs, heading=""):
    ads = "".join(
        f"<job><referencenumber>{job}</referencenumber><title>Cook</title>"
        "<date>2026-02-20</date></job>"
        for job in jobs
    )
    board.workspace.logs.mkdir(parents=True, exist_ok=True)
    (board.workspace.logs / name).write_text(
        f"<source><publisher>{publisher}</publisher>{heading}{ads}</source>"
    )


def open_jobs(board, day):
    with board.warehouse.window(date(2026, 3, day), 28) as window:
        listed = window.execute("select job_id from window_jobs where is_active order by 1")
        return "".join(job for (job,) in listed.fetchall())


@pytest.mark.parametrize("batches", [[(1,), (2,), (3,), (4,)], [(1, 4), (2, 3)]])
def test_a_job_is_closed_while_its_publishers_feed_leaves_it_out(board, batches):
    feeds = {1: ("Elm", "abc"), 2: ("Elm", "ac"), 3: ("Oak", "x"), 4: ("Elm", "ab")}
    for batch in batches:
        for day in batch:
            feed(board, f"feed-2026-03-0{day}.xml", *feeds[day])
        board.ingest()
    assert [open_jobs(board, day) for day in (1, 2, 3, 4)] == ["abcx", "acx", "acx", "abx"]


@pytest.mark.parametrize(("is_dated", "expected"), [(True, ["abc", "ac"]), (False, ["ac", "ac"])])
def test_a_feed_that_is_overwritten_closes_what_it_drops(board, is_dated, expected):
    for day, jobs in ((1, "abc"), (3, "ac")):
        built = f"<lastBuildDate>{day} Mar 2026 09:00:00 GMT</lastBuildDate>"
        feed(board, "feed.xml", "Elm", jobs, built * is_dated)
        board.ingest()
    assert [open_jobs(board, day) for day in (2, 3)] == expected


@pytest.mark.parametrize("batches", [[(1, 2, 3)], [(3,), (1,), (2,)]])
def test_an_event_changes_only_the_fields_that_it_gives(board, batches):
    first = {"title": "Cook", "description": "Soup", "state": "TX", "pay": 9, "shift": "day"}
    changes = {1: first, 2: {"bid": 2.5, "pay": 11}, 3: {"title": "Chef"}}
    for batch in batches:
        for day in batch:
            fields = [{"name": name, "value": value} for name, value in changes[day].items()]
            event = {"event": "item", "item": "a", "timestamp": f"@{day}T09:00Z", "fields": fields}
            board.drop_records(f"events-{day}.jsonl", event)
        assert board.ingest()["refused"] == []
    assert board.sql("select title, description, state, bid, extras from jobs") == [
        ("Chef", "Soup", "TX", 2.5, {"pay": "11", "shift": "day"})
    ]
    with board.warehouse.window(date(2026, 3, 2), 28) as window:
        assert window.execute("select title, bid from window_jobs").fetchall() == [("Cook", 2.5)]
