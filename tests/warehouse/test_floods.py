"""One user must not move what the models learn."""

import random
import re
from datetime import date

import pyarrow.parquet as pq
import pytest

from clicklens.store.database import connect
from clicklens.warehouse import forget
from clicklens.warehouse.days.events import judge_events
from clicklens.warehouse.storage.session import Session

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
    "views of a job that nobody clicked": [("new", "mal", False)] * 200,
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
    events = ordinary(users) + [("dull", "u0", False)] * 100
    deliver(board, events)
    assert learned(board) == sums(events)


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


@pytest.mark.parametrize(
    ("views_lack", "clicks_lack"),
    [
        ([], []),
        pytest.param(["view_id"], ["view_id"], marks=pytest.mark.slow),
        pytest.param(["user_id"], [], marks=pytest.mark.slow),
    ],
)
def test_those_who_were_left_out_stay_out_once_forgotten(make_board, views_lack, clicks_lack):
    board, names = make_board("floods.blocked_users=[blocked-bea]"), "mallory blocked-bea u7"
    events = ordinary() + [("j1", "mallory", True)] * 12 + [("j2", "mallory", True)]
    events += [("j3", "blocked-bea", True), *FLOODS["a click on every job"]]
    deliver(board, random.Random(0).sample(events, len(events)), views_lack, clicks_lack)
    before = learned(board), board.warehouse.totals(DAY)
    assert before[0] == sums([*ordinary(), ("j2", "mallory", True)])

    for user in [*names.split(), "mal"]:
        forget(board.context, user)
    make_board().ingest()  # other rules, so the day is built again
    assert (learned(board), board.warehouse.totals(DAY)) == before
    make_board().ingest(reload=True)
    assert (learned(board), board.warehouse.totals(DAY)) == before
    with board.warehouse.pages([DAY], DAY) as pages:
        users = pages.sql("select unnest([user_id, actor]) from judged_views").fetchall()
    assert all(user is None or re.fullmatch(r"u\d+", user) for (user,) in users)
    for path in board.workspace.warehouse.rglob("*.parquet"):
        assert not re.search("mallory|blocked-bea", str(pq.read_table(path).to_pydict()))
    board.command("artifacts", "verify")


@pytest.mark.parametrize("flood", ["a click on every job", "views alone", None])
def test_a_flood_that_arrives_after_its_user_was_forgotten_is_left_out(board, flood):
    """u1 is past the limits too, but clicks as the others do."""
    board.drop("views-0.csv", "@3T10:00:00,j1,v0")
    board.ingest()
    for user in ("mal", "u1"):
        forget(board.context, user)
    events = [
        (job, "u1" if n % 4 == 0 else user, click)
        for n, (job, user, click) in enumerate(ordinary())
    ]
    deliver(board, events + FLOODS.get(flood, []))
    for _ in range(2):
        assert learned(board) == sums(ordinary())
        noted = [*board.workspace.warehouse.rglob("stand-ins*/*.parquet")]
        assert [len(pq.read_table(part)) for part in noted] == [
            sum(sums(FLOODS[f])) for f in [flood] if f
        ]
        board.ingest(reload=True)


def test_a_forgotten_users_flood_in_pieces_needs_a_reload_unless_the_user_is_blocked(make_board):
    board, header = make_board("floods.blocked_users=[bea]"), "timestamp,job_id,user_id,clicked"
    rows = [f"@1T10:00:00,{job},{user},{int(click)}" for job, user, click in ordinary()]
    board.drop("views.csv", *rows, header=header)
    board.ingest()
    for user in ("mal", "bea"):
        forget(board.context, user)
    for hour in (11, 12):
        piece = [f"@1T{hour}:0{n}:00,j1,mal,1" for n in range(3)] + [f"@1T{hour}:09:00,j2,bea,1"]
        board.drop(f"views-{hour}.csv", *piece, header=header)
        board.ingest()
    assert learned(board) == sums(ordinary() + [("j1", None, True)] * 6)
    board.ingest(reload=True)
    assert learned(board) == sums(ordinary())


def test_another_visitors_equal_views_are_not_taken_for_a_forgotten_flood(board):
    rows = [f"@1T10:00:00,{job},{user},{int(click)}" for job, user, click in ordinary()]
    rows += ["@1T11:00:00,j1,mal,1"] * 12 + ["@1T11:00:00,j1,,1"] * 3
    board.drop("views.csv", *rows, header="timestamp,job_id,user_id,clicked")
    board.ingest()
    forget(board.context, "mal")
    board.ingest(reload=True)
    assert learned(board) == sums(ordinary() + [("j1", None, True)] * 3)


PLAIN_HEAVY_USE = """
    with by_job as (
        select day, actor, job_id, count(*) as views, count_if(is_clicked_same_day) as clicks
        from credited_views
        where actor <> 'guest'
        group by all
    )
    select day, actor, job_id, views, clicks from by_job where clicks > $on_a_job or views > $views
    union all
    select day, actor, null, sum(views), sum(clicks) from by_job group by all
    having sum(clicks) > $in_a_day
    order by all"""


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))]
)
def test_the_cheap_counts_that_name_suspects_miss_no_heavy_use(board, seed):
    """Clicks come by flag, by id and loose, from the viewer, another user or nobody."""
    draw, views, clicks = random.Random(seed), [], []
    users = ["", "guest", *(f"u{number}" for number in range(12))]
    for number in range(300):
        day, job, user = draw.choice("12"), draw.choice("abc"), draw.choice(users)
        views.append(f"@{day}T10:00:00,{job},v{number},{user},{int(draw.random() < 0.05)}")
        for _ in range(draw.choice([0, 0, 0, 1, 2])):
            named = draw.choice([f"{job},v{number}", f"elsewhere,v{number}", f"{job},"])
            clicker = draw.choice([user, "", "only clicks", draw.choice(users)])
            clicks.append(f"@{draw.choice([day, day, '2'])}T11:00:00,{named},{clicker}")
    board.drop("views.csv", *views, *views[:9], header=",".join([*EVENT, "clicked"]))
    board.drop("clicks.csv", *clicks, header=",".join(EVENT))
    board.ingest()

    warehouse = board.warehouse
    for on_a_job, in_a_day, of_a_job in [(2, 99, 99), (99, 4, 99), (99, 99, 5)]:
        limits = {
            "max_clicks_per_job": on_a_job,
            "max_clicks_per_day": in_a_day,
            "max_views_per_job": of_a_job,
        }
        floods = board.context.settings.floods.model_copy(update=limits)
        with connect(board.workspace, board.context.settings) as connection:
            session = Session(board.workspace, connection)
            judge_events(session, warehouse.catalog, warehouse.days(), floods)
            found = "select day, actor, job_id, views, clicks from heavy_use order by all"
            plain = {"on_a_job": on_a_job, "in_a_day": in_a_day, "views": of_a_job}
            expected = connection.execute(PLAIN_HEAVY_USE, plain).fetchall()
            assert connection.execute(found).fetchall() == expected != []
