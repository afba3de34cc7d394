"""How clicks meet their views."""

import itertools
import random
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from clicklens.warehouse import DayTotals

FIRST, SECOND, THIRD = (date(2026, 3, day) for day in (1, 2, 3))


def exposures(board, day):
    with board.warehouse.window(day, 28) as window:
        rows = "select job_id, position, views, clicks from exposures order by all"
        return window.execute(rows).fetchall()


def test_repeats_and_orphans_are_reported_and_do_not_count(board):
    board.drop("views.csv", "@1T10:00:00,a,v1")
    board.drop("clicks.csv", *["@1T10:00:05,a,v1"] * 9, "@1T10:00:06,a,unknown")
    output = board.command("ingest").stdout
    assert "Repeat clicks: 8; orphan clicks: 1" in output
    assert board.job_days() == [(1, "a", 1, 1)]
    assert board.warehouse.totals(FIRST) == DayTotals(views=1, clicks=1, repeats=8, orphans=1)
    assert board.sql("from rejects") == []


def test_a_click_after_midnight_counts_on_its_views_day_even_if_it_comes_first(board):
    board.drop("clicks.csv", "@2T00:00:05,a,v1", "@3T00:00:05,a,v2")
    board.ingest()
    assert (board.warehouse.days(), board.warehouse.totals(SECOND).orphans) == ([], 1)
    board.drop("views.csv", "@1T23:59:58,a,v1", "@1T23:59:59,a,v2")
    board.ingest()
    assert board.job_days() == [(1, "a", 2, 1)]
    totals = board.warehouse.totals
    assert (totals(FIRST).late_clicks, totals(SECOND).orphans, totals(THIRD).orphans) == (1, 0, 1)
    assert exposures(board, FIRST) == [("a", None, 2, 0)]
    assert exposures(board, SECOND) == [("a", None, 2, 1)]


def test_view_ids_that_start_again_each_day_match_their_own_day_first(board):
    board.drop("views_1.csv", "@1T10:00:00,a,1")
    board.drop("clicks.csv", "@2T10:00:05,b,1")
    board.ingest()
    board.drop("views_2.csv", "@2T10:00:00,b,1")
    board.ingest()
    assert board.job_days() == [(1, "a", 1, 0), (2, "b", 1, 1)]


def test_clicks_without_an_id_go_to_the_likeliest_views_and_are_capped(board):
    views = [
        "@1T10:00:00,a,1,ann",
        "@1T10:00:02,a,2,bob",
        "@1T12:00:00,a,3,cy",
        "@1T15:00:00,a,4,di",
    ]
    board.drop(
        "views.csv", *views, "@1T23:59:58,b,1,ann", header="timestamp,job_id,position,user_id"
    )
    clicks = [
        "@1T10:00:03,a,ann",
        "@1T12:00:09,a,",
        *["@1T09:00:00,b,eve"] * 3,
        "@2T00:00:05,b,ann",
    ]
    board.drop("clicks.csv", *clicks, header="timestamp,job_id,user_id")
    board.ingest()
    by_position = [("a", 1, 1, 1), ("a", 2, 1, 0), ("a", 3, 1, 1), ("a", 4, 1, 0), ("b", 1, 1, 1)]
    assert exposures(board, SECOND) == by_position
    assert [board.warehouse.totals(day).capped for day in (FIRST, SECOND)] == [2, 1]


def test_clicks_with_ids_count_where_the_views_have_none(board):
    board.drop("views.csv", *["@1T10:00:00,a"] * 3, header="timestamp,job_id")
    board.drop("clicks.csv", "@1T10:00:05,a,v1", "@1T10:00:06,a,v1", "@1T10:00:07,b,v2")
    board.ingest()
    assert board.warehouse.totals(FIRST) == DayTotals(views=3, clicks=1, repeats=1, orphans=1)


def test_a_click_told_by_a_flag_and_by_a_clicks_file_counts_once(board):
    views = ["@1T10:00:00,a,v1,1", "@1T10:00:01,a,v2,0", "@1T10:00:01,a,v2,1", "@1T10:00:02,a,v3,0"]
    board.drop("views.csv", *views, header="timestamp,job_id,view_id,clicked")
    board.ingest()
    assert board.warehouse.missing_kinds(FIRST) == set()
    board.drop("clicks.csv", "@1T10:00:05,a,v1", "@1T10:00:06,a,")
    board.ingest()
    assert board.job_days() == [(1, "a", 3, 2)]


def test_a_day_is_ready_when_its_usual_files_are_there(board):
    board.drop("views_1.csv", "@1T10:00:00,a,v1")
    board.drop("clicks_1.csv", *["@1T10:00:05,a,v1"] * 20, "@2T00:00:01,a,v1")
    board.drop("views_2.csv", "@2T10:00:00,a,v2")
    board.ingest()
    missing = [board.warehouse.missing_kinds(day) for day in (FIRST, SECOND, THIRD)]
    assert missing == [set(), {"clicks"}, {"views", "clicks"}]
    board.drop("clicks-2026-03-02.csv")
    board.drop("clicks-2026-03-03.csv")
    board.ingest()
    assert [board.warehouse.missing_kinds(day) for day in (SECOND, THIRD)] == [set(), {"views"}]


def test_a_day_waits_for_its_jobs_file_only_if_every_day_has_had_one(board):
    board.drop("counts.csv", *(f"@{day},a,5,1" for day in range(1, 6)))
    for day in (1, 2, 3):
        board.drop(f"jobs-2026-03-0{day}.csv", "a,Cook,@1", header="job_id,title,posted_at")
    board.ingest()
    missing = [board.warehouse.missing_kinds(date(2026, 3, day)) for day in (2, 4, 5)]
    assert missing == [set(), {"jobs"}, set()]


def random_events(draw):
    """Views and clicks about three midnights, and the job_days that plain Python makes of them."""
    views, clicks, viewed, clicked = [], [], Counter(), Counter()
    for number in range(120):
        at = datetime(2026, 3, draw.randint(2, 4)) + timedelta(minutes=draw.randint(-60, 60))
        job = draw.choice("abcde")
        views.append(f"{at.isoformat()},{job},v{number}")
        delays = draw.choices([0, 20, 90, 25 * 60, 50 * 60], k=draw.choice([0, 0, 1, 3]))
        times = [at + timedelta(minutes=delay) for delay in delays]
        clicks += [f"{time.isoformat()},{job},v{number}" for time in times]
        viewed[at.day, job] += 1
        clicked[at.day, job] += any(time.day - at.day <= 1 for time in times)
    clicks.append("2026-03-02T12:00:00,a,orphan")
    expected = [(*key, viewed[key], clicked[key]) for key in sorted(viewed)]
    return {"views": views, "clicks": clicks}, expected


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))]
)
def test_any_order_repetition_or_splitting_of_events_gives_the_same_days(
    make_board, monkeypatch, seed
):
    draw = random.Random(seed)
    events, expected = random_events(draw)
    tidy, untidy = make_board(name="tidy"), make_board(name="untidy")
    for kind, rows in events.items():
        tidy.drop(f"{kind}.csv", *sorted(rows))
    tidy.ingest()

    files = []
    for kind, rows in events.items():
        rows = rows + draw.choices(rows, k=40)
        draw.shuffle(rows)
        if draw.random() < 0.5:
            rows.sort()  # so that files touch some days and not their neighbours
        cuts = [0, *sorted(draw.sample(range(1, len(rows)), 2)), len(rows)]
        files += [(kind, rows[start:end]) for start, end in itertools.pairwise(cuts)]
    draw.shuffle(files)
    monkeypatch.setattr("clicklens.warehouse.days.events.BATCH_ROWS", draw.choice([150, 10_000]))
    for number, (kind, rows) in enumerate(files):
        untidy.drop(f"{kind}_{number}.csv", *rows)
        if draw.random() < 0.5:
            untidy.ingest()
    untidy.ingest()

    assert untidy.job_days() == tidy.job_days() == expected
    last = date(2026, 3, 4)
    assert untidy.warehouse.snapshot(last, 28) == tidy.warehouse.snapshot(last, 28)
    accounts = untidy.warehouse.files(date.min, date.max)
    assert sum(file.read for file in accounts) == sum(len(rows) for _, rows in files)
    for file in accounts:
        assert file.read == file.loaded + file.duplicate + file.filtered + file.rejected
    assert sum(file.loaded for file in accounts if file.kind == "views") == 120
    totals = [day.totals for day in untidy.warehouse.catalog.days.values()]
    told = sum(day.clicks + day.repeats + day.orphans + day.capped for day in totals)
    assert told == len(events["clicks"]) + 40
