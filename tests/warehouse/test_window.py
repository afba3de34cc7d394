"""Jobs through time, and what a run for a day can see."""

import hashlib
import random
from datetime import date

import pytest

DATED = "job_id,title,posted_at,updated_at,closed_at"


def march(day):
    return date(2026, 3, day)


def window_jobs(board, day, columns="job_id, title", window_days=28, excluded=()):
    with board.warehouse.window(march(day), window_days, excluded) as window:
        return window.execute(f"select {columns} from window_jobs order by job_id").fetchall()


def test_a_job_has_the_text_of_the_day_and_equal_texts_are_stored_once(board):
    board.drop("jobs_1.csv", "a,Chef,@1,@3,", "a,Cook,@1,,", "b,Cook,@4,,", header=DATED)
    board.drop("jobs_2.csv", "c,Draft", "c,Cook")
    board.drop("counts.csv", "@2,b,5,1", "@2,textless,5,1")
    accounts = [(file["loaded"], file["duplicate"]) for file in board.ingest()["files"]]
    assert accounts == [(2, 0), (3, 0), (1, 1)]
    assert window_jobs(board, 2) == [("a", "Cook"), ("b", None), ("c", "Cook"), ("textless", None)]
    assert window_jobs(board, 4)[:2] == [("a", "Chef"), ("b", "Cook")]
    assert board.sql("select title from stored.texts order by 1") == [
        ("Chef",),
        ("Cook",),
        ("Draft",),
    ]
    with board.warehouse.window(march(4), 28) as window:
        [(text_id,)] = window.execute(
            "select text_id from window_jobs where job_id = 'b'"
        ).fetchall()
    assert text_id == int.from_bytes(hashlib.md5(b"Cook\x1f").digest()[8:], "little")


def test_active_jobs_are_open_and_viewed_or_posted_within_the_window_or_undated(board):
    jobs = {
        "closed": "@1,,@5",
        "closed_unseen": "@4,,@5",
        "closes_later": "@4,,@6",
        "idle": "@2,,",
        "new": "@3,,",
        "seen_on_excluded_day": "@1,,",
        "undated": ",,",
        "viewed": "@1,,",
    }
    board.drop("jobs.csv", *(f"{job},Cook,{dates}" for job, dates in jobs.items()), header=DATED)
    counts = ["@2,idle,9,0", "@3,idle,0,0", "@3,viewed,9,0", "@5,closed,9,0", "@6,idle,9,0"]
    board.drop("counts.csv", *counts, "@4,seen_on_excluded_day,9,0")
    board.ingest()
    active = ["closes_later", "new", "seen_on_excluded_day", "undated", "viewed"]
    found = window_jobs(board, 5, "job_id, is_active", 3, [march(4)])
    assert found == [("closed", False), *((job, True) for job in active)]
    with board.warehouse.window(march(5), 3, [march(4)]) as window:
        rows = window.execute("select day, job_id from exposures order by day").fetchall()
    assert rows == [(march(3), "viewed"), (march(5), "closed")]


def test_a_snapshot_changes_if_and_only_if_the_window_does(board):
    def changes():
        before = board.warehouse.snapshot(march(3), 2)
        board.ingest()
        after = board.warehouse.snapshot(march(3), 2)
        days = {day for day in after["days"] if after["days"][day] != before["days"].get(day)}
        return days | ({"jobs"} if after["jobs"] != before["jobs"] else set())

    board.drop("views.csv", "@2T10:00:00,a,v1", "@3T23:59:58,a,v2")
    board.drop("jobs.csv", "a,Cook,@1,,", "gone,Clerk,@1,,", header=DATED)
    assert changes() == {"2026-03-02", "2026-03-03", "jobs"}

    board.drop("views_again.csv", "@3T23:59:58,a,v2", "@1T10:00:00,gone,v0", "@4T10:00:00,b,v3")
    board.drop("clicks_4.csv", "@4T00:00:05,a,v2", "@3T12:00:00,a,orphan")
    board.drop("jobs.csv", "a,Cook,@1,,@6", "a,Chef,@1,@4,", "gone,Typist,@1,,", header=DATED)
    assert changes() == set()

    board.drop("clicks_5.csv", "@2T10:00:05,a,v1")
    assert changes() == {"2026-03-02"}
    board.drop("jobs.csv", "a,Cook,@1,,@3", header=DATED)
    assert changes() == {"jobs"}
    assert list(board.warehouse.snapshot(march(3), 2, [march(2)])["days"]) == ["2026-03-03"]


def test_a_past_snapshot_is_checked_without_reading_its_days_again(board):
    board.drop("counts.csv", "@1,a,5,1")
    board.drop("jobs.csv", "a,Cook,@1,,", header=DATED)
    board.ingest()
    snapshot = board.warehouse.snapshot(march(1), 28)
    board.drop("counts.csv", "@2,b,5,1")
    board.drop("jobs.csv", "a,Cook,@1,,@2", "b,Chef,@2,,", header=DATED)
    board.ingest()
    [part] = board.warehouse.catalog.exposures([march(1)])
    (board.workspace.warehouse / part.file).unlink()
    assert board.warehouse.snapshot(march(1), 28) == snapshot


def test_an_open_warehouse_does_not_change_under_its_reader(board):
    board.drop("counts.csv", "@1,a,5,1")
    board.ingest()
    with board.warehouse.window(march(1), 28) as window:
        board.drop("counts.csv", "@1,a,50,10")
        board.ingest()
        assert window.execute("select views from exposures").fetchall() == [(5,)]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 25))]
)
def test_the_history_equals_plain_upserts_in_any_order_of_dates(board, seed):
    draw, upserts = random.Random(seed), {}
    for number in range(4):
        rows = [
            (f"j{draw.randrange(12)}", draw.randint(1, 5), draw.choice(["Cook", "Cook", "Chef"]))
            for _ in range(draw.choice([2, 40]))
        ]
        upserts |= {(job, day): title for job, day, title in rows}
        lines = (f"{job},{title},,@{day}," for job, day, title in rows)
        board.drop(f"jobs_{number}.csv", *lines, header=DATED)
        board.ingest()
    for last in range(1, 6):
        expected = {job: title for (job, day), title in sorted(upserts.items()) if day <= last}
        assert dict(window_jobs(board, last)) == expected


def test_a_later_day_reads_no_old_part_and_unchanged_jobs_add_nothing(board):
    board.drop("views_early.csv", *(f"@{day}T10:00:00,a,v{day}" for day in range(1, 8)))
    for day in (1, 2):
        board.drop(f"jobs-2026-03-0{day}.csv", "a,Cook", f"new{day},Cook")
    board.ingest()
    catalog = board.warehouse.catalog
    old = [file.jobs for file in catalog.files if file.jobs]
    old += [rows.part for _, rows in catalog.active("views", map(march, range(2, 6)))]
    for part in old + catalog.exposures(map(march, range(2, 7))):
        (board.workspace.warehouse / part.file).write_bytes(b"any reading of this would fail")

    board.drop("views_8.csv", "@8T10:00:00,a,v8")
    board.drop("clicks_8.csv", "@8T00:00:01,a,v7")
    board.drop("jobs-2026-03-08.csv", "a,Cook")
    assert board.ingest()["days"] == ["2026-03-07", "2026-03-08"]
    assert window_jobs(board, 8, window_days=2) == [
        ("a", "Cook"),
        ("new1", "Cook"),
        ("new2", "Cook"),
    ]
    after = board.warehouse.catalog
    assert (after.texts, after.job_history.rows) == (catalog.texts, 3)


@pytest.mark.system
def test_upworthy_loads_whole(board, shared_data):
    summary = board.ingest(shared_data / "upworthy")
    assert len(summary["days"]) == 691
    with board.warehouse.window(board.warehouse.days()[-1], 1000) as window:
        totals = window.execute("select sum(views), sum(clicks) from exposures").fetchall()
        titles = window.execute("select count(title) from window_jobs").fetchall()
    assert totals == board.sql("select sum(views), sum(clicks) from job_days")
    assert (totals, titles) == ([(64_125_828, 976_018)], [(17_973,)])


@pytest.mark.system
def test_adwords_loads_whole(board, shared_data):
    arguments = ("--logs", shared_data / "adwords", "--set", "columns.job_id=id")
    summary = board.document("ingest", *arguments)
    assert (summary["files"][0]["loaded"], summary["totals"]["capped"]) == (318_250, 16)
    assert board.sql("select sum(views), bool_and(clicks <= views) from job_days") == [
        (12_683_602, True)
    ]
