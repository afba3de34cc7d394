"""One user must not move what the models learn."""

import random
from datetime import date

import pytest

DAY = date(2026, 3, 1)
EVENT = ["timestamp", "job_id", "view_id", "user_id"]


def ordinary(users=400):
    draw = random.Random(0)
    return [(f"j{draw.randrange(20)}", f"u{n % users}", draw.random() < 0.1) for n in range(2000)]


def deliver(board, events, views_lack=(), clicks_lack=()):
    rows = [
        (
            dict(zip(EVENT, (f"@1T10:{n // 60:02}:{n % 60:02}", job, f"v{n}", user), strict=True)),
            click,
        )
        for n, (job, user, click) in enumerate(events)
    ]
    for kind, lack in (("views", views_lack), ("clicks", clicks_lack)):
        names = [name for name in EVENT if name not in lack]
        lines = (",".join(map(row.get, names)) for row, click in rows if click or kind == "views")
        board.drop(f"{kind}.csv", *lines, header=",".join(names))
    board.ingest()


def learned(board):
    with board.warehouse.window(DAY, 1) as window:
        return window.execute("select sum(views), sum(clicks) from exposures").fetchone()


def sums(events):
    return len(events), sum(click for *_, click in events)


FLOODS = {
    "most results": [(f"j{n % 10}", "mal", n % 7 > 0) for n in range(600)],
    "a click on every job": [(f"k{n}", "mal", True) for n in range(40)],
    "one job": [("j1", "mal", True)] * 12,
    "views alone": [("j1", "mal", False)] * 200,
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_is_left_out_and_reported_and_job_days_stays_raw(board, flood):
    events = ordinary() + FLOODS[flood]
    deliver(board, events)
    assert learned(board) == sums(ordinary())
    assert board.sql("select sum(views), sum(clicks) from job_days") == [sums(events)]
    totals = board.warehouse.totals(DAY)
    assert (totals.flood_users, totals.flood_views, totals.flood_clicks) == (
        1,
        *sums(FLOODS[flood]),
    )


@pytest.mark.parametrize(
    ("views_lack", "clicks_lack"),
    [
        (["view_id"], ["view_id"]),
        (["user_id"], []),
        ([], ["user_id"]),
        (["view_id", "user_id"], ["view_id"]),
    ],
)
@pytest.mark.slow
def test_whichever_ids_the_logs_have(board, views_lack, clicks_lack):
    deliver(board, ordinary() + FLOODS["most results"], views_lack, clicks_lack)
    assert learned(board)[1] == sums(ordinary())[1]


@pytest.mark.parametrize("users", [1, 4])
def test_ids_that_are_busy_but_like_the_others_count(board, users):
    deliver(board, ordinary(users))
    assert learned(board) == sums(ordinary())


def test_the_settings_apply_to_days_that_are_already_loaded(make_board):
    board, events = make_board(), ordinary() + FLOODS["one job"]
    deliver(board, events)
    others = [event for event in events if event[1] != "u7"]
    for settings, expected in {
        ("floods.shared_ids=[MAL]",): events,
        ("floods.enabled=false", "floods.blocked_users=[u7]"): others,
    }.items():
        make_board(*settings).ingest()
        assert learned(board) == sums(expected)
    assert board.warehouse.totals(DAY).blocked_views == 5
    assert b"u7" not in board.workspace.catalog.read_bytes()
