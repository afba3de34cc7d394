"""Applications: which click each is credited to, and what each reader is shown of them."""

import shutil
from datetime import date

import pytest

from clicklens.warehouse import forget, ingest
from clicklens.warehouse.days.users import days_with_users, user_views, users_digest
from tests.warehouse.test_erasing import holders

IDS = "timestamp,job_id,view_id,search_id,user_id"
VIEWS = f"{IDS},position,clicked"
BARE = "timestamp,job_id"


def march(day):
    return date(2026, 3, day)


def credited(board):
    rows = "select day(day), job_id, applications from job_days where applications > 0"
    return board.sql(f"{rows} order by all")


def delays(board, last, excluded=()):
    with board.warehouse.window(march(last), 28, excluded) as window:
        rows = "select day(day), job_id, delay, applications from application_exposures"
        return window.execute(f"{rows} order by all").fetchall()


def two_days_of_clicks(board):
    """Ann clicks job a on both days, and Bob on the first. Cy sees it and does not click."""
    first = ["@1T10:00:00,a,v1,s1,ann,1,1", "@1T11:00:00,a,v2,s2,bob,2,1"]
    board.drop("views-1.csv", *first, "@1T12:00:00,a,v3,s3,cy,3,0", header=VIEWS)
    board.drop("views-2.csv", "@2T10:00:00,a,v4,s4,ann,4,1", header=VIEWS)


def test_each_application_finds_its_click_or_is_accounted_for(make_board):
    board = make_board("applications.window_days=3")
    two_days_of_clicks(board)
    board.ingest()
    exposures = board.warehouse.catalog.exposures(board.warehouse.days())
    assert not board.warehouse.has_applications
    rows = [
        "@3T09:00:00,a,v1,s4,ann",  # the view_id goes before the search_id and the user
        "@3T09:01:00,a,,s1,ann",  # the same click again
        "@3T09:02:00,a,,,ann",  # her latest click
        "@3T09:03:00,a,,,cy",  # no click yet
        "@5T09:00:00,a,,,bob",  # too late
    ]
    board.drop("applications.csv", *rows, header=IDS)
    summary = ingest(board.context)
    assert summary.applications == {"credited": 2, "repeats": 1, "uncredited": 2}
    assert "do not count: 2" in summary.warnings[0] and summary.days == [march(1), march(2)]
    assert credited(board) == [(1, "a", 1), (2, "a", 1)]
    assert board.sql("select view_id from views where applied order by 1") == [("v1",), ("v4",)]
    assert board.warehouse.catalog.exposures(board.warehouse.days()) == exposures
    assert board.warehouse.has_applications and board.warehouse.newest_day() == march(2)
    assert not board.warehouse.missing_kinds(march(2))

    board.drop("clicks.csv", "@1T12:00:05,a,v3")
    assert make_board().ingest()["applications"]["uncredited"] == 0  # with 14 days
    assert credited(board) == [(1, "a", 3), (2, "a", 1)]
    board.command("unload", "applications.csv")
    assert credited(board) == []


def test_without_ids_it_takes_the_latest_click_that_has_none(board):
    views = ["@1T10:00:00,a,1", "@1T10:00:00,a,1", "@2T10:00:00,a,1", "@3T12:00:00,a,1"]
    board.drop("views.csv", *views, "@3T12:00:00,b,1", header=f"{BARE},clicked")
    # The views have no users, so those of the applications cannot tell. A date is any time of day.
    rows = ["@1T09:00:00,a,u1", "@3T10:00:00,a,u2", "@3T11:00:00,a,u3", "@3,b,u4", "@3,c,u5"]
    board.drop("applications.csv", *rows, header=f"{BARE},user_id")
    assert board.ingest()["applications"] == {"credited": 3, "repeats": 0, "uncredited": 2}
    assert credited(board) == [(1, "a", 1), (2, "a", 1), (3, "b", 1)]
    assert board.sql("select count(*), count(*) filter (applied) from views") == [(5, 3)]

    board.drop("applications-4.csv", *(f"@4T10:00:0{n},a" for n in range(3)), header=BARE)
    board.drop("applications-copy.csv", *(f"a,@4T10:00:0{n}" for n in range(3)), header="job,time")
    assert board.ingest()["applications"] == {"credited": 2, "repeats": 0, "uncredited": 1}
    assert delays(board, 4) == [
        (1, "a", 2, 1), (1, "a", 3, 1), (2, "a", 1, 1), (3, "a", 1, 1), (3, "b", 0, 1),
    ]  # fmt: skip


def test_columns_of_views_and_counts(board):
    views = ["@1T10:00:00,a,v1,0,yes", "@1T10:00:00,a,v1,1,", "@1T10:00:00,a,v2,1,maybe"]
    board.drop("views.csv", *views, header="timestamp,job_id,view_id,clicked,Has Applied")
    counts = ["@1,b,90,9,2", "@1,c,90,3,4", "@1,d,90,3,"]
    board.drop("counts.csv", *counts, header="date,job_id,views,clicks,applies")
    late = ["@2T10:00:00,a,v1", "@2T10:00:00,b,v7", "@2T10:00:01,b,v7", "@2T10:00:00,c,v8"]
    board.drop("applications.csv", *late, header="applied_at,job_id,view_id")
    summary = ingest(board.context)
    assert summary.applications == {"credited": 6, "repeats": 4, "uncredited": 0}
    assert "capped at clicks" in summary.warnings[0] and "neither true" in summary.warnings[1]
    assert board.job_days()[0] == (1, "a", 2, 2)
    assert delays(board, 2) == [(1, "a", 0, 1), (1, "b", 0, 2), (1, "c", 0, 3)]


@pytest.mark.parametrize("kind", ["views", "clicks"])
def test_a_column_and_a_file_without_ids_count_an_application_once(board, kind):
    def deliver(day, *applied, column="applied"):
        rows = [f"@{day}T1{n}:00:00,a,v{day}{n}" for n in range(len(applied))]
        told = [f"{row},{flag}" for row, flag in zip(rows, applied, strict=True)]
        for name in ("views", "clicks"):
            header = f"{BARE},view_id" + f",{column}" * (name == kind)
            board.drop(f"{name}-{day}.csv", *(told if name == kind else rows), header=header)

    deliver(1, 0, 1, 1, 0)
    board.drop("applications-1.csv", "@1T15:00:00,a", header=BARE)
    board.drop("applications-2.csv", "@2T15:00:00,a", header=BARE)
    assert board.ingest()["applications"] == {"credited": 2, "repeats": 2, "uncredited": 0}
    board.drop("applications-3.csv", "@3T15:00:00,a", header=BARE)  # one more than the column has
    board.ingest()
    assert credited(board) == [(1, "a", 3)]

    deliver(4, 1)
    deliver(5, 0, column="note")  # the board now logs applications only in the file
    board.drop("applications-5.csv", "@5T15:00:00,a", header=BARE)
    board.ingest()
    assert credited(board) == [(1, "a", 3), (4, "a", 1), (5, "a", 1)]


def test_a_page_without_ids_that_is_logged_bit_by_bit_has_one_moment(board):
    minutes = {
        "00:00,a,1,ann,nurse": 0,
        "01:00,b,3,ann,nurse": 0,
        "02:00,c,1,ann,cook": 2,
        "09:00,d,2,ann,nurse": 0,
        "10:00,e,1,ann,nurse": 10,  # position 1 again
        "11:00,f,2,ann,nurse": 10,
        "12:00,g,4,ann,nurse": 10,
        "13:00,h,5,bob,nurse": 13,
        "50:00,i,5,ann,nurse": 50,
    }
    header = f"{BARE},position,user_id,query,clicked"
    board.drop("views.csv", *(f"@1T10:{view},1" for view in minutes), header=header)
    board.ingest()
    with user_views(board.warehouse, [march(1)], march(1)) as connection:
        rows = connection.execute("select minute(shown_at) from user_views order by job_id")
        assert [minute for (minute,) in rows.fetchall()] == list(minutes.values())


def test_a_views_id_that_equals_a_searchs_id_does_not_join_that_page(board):
    views = ["00:00,a,ann,1,", "20:00,b,bob,2,1", "21:00,c,bob,3,1", "40:00,d,eve,4,"]
    header = f"{BARE},user_id,view_id,search_id,clicked"
    board.drop("views.csv", *(f"@1T10:{view},1" for view in views), header=header)
    board.ingest()
    with user_views(board.warehouse, [march(1)], march(1)) as connection:
        rows = connection.execute("select minute(shown_at) from user_views order by job_id")
        assert [minute for (minute,) in rows.fetchall()] == [0, 20, 20, 40]


def test_settings_that_call_applications_clicks_still_do(make_board):
    board = make_board("events.clicks=[apply]", "columns.clicks=applications")
    events = ["@1T10:00:00,a,v1,impression", "@1T10:00:09,a,v1,apply"]
    board.drop("events.csv", *events, header="timestamp,job_id,view_id,event")
    board.drop("counts.csv", "@1,b,90,9,2", header="date,job_id,views,clicks,applications")
    board.ingest()
    assert board.job_days() == [(1, "a", 1, 1), (1, "b", 90, 2)]
    assert not board.warehouse.has_applications


@pytest.mark.parametrize("column", ["applications", "count", "applied"])
def test_a_row_that_may_not_be_one_application_is_refused(board, column):
    board.drop("applications.csv", "@1,a,0", header=f"date,job_id,{column}")
    assert "must be one application" in board.ingest()["refused"][0]


def test_a_day_sees_no_later_application(make_board):
    board = make_board("floods.blocked_users=[bob]")
    two_days_of_clicks(board)
    board.ingest()

    def state(day):
        warehouse, days = board.warehouse, [march(1), march(2)]
        return warehouse.snapshot(march(day), 28), users_digest(warehouse, days, march(day))

    def applied(last):
        with board.warehouse.pages([march(1)], march(last)) as pages:
            return pages.execute("select search_id from page_views where applied").fetchall()

    before = {day: state(day) for day in (2, 3)}
    board.drop("applications.csv", "@3T09:00:00,a,v1,,", "@2T09:00:00,a,v2,,", header=IDS)
    board.ingest()
    assert state(2)[0] == before[2][0]  # Bob is blocked
    assert all(now != then for now, then in zip(state(3), before[3], strict=True))
    assert (delays(board, 2), delays(board, 3)) == ([], [(1, "a", 2, 1)])
    assert (applied(2), applied(3)) == ([], [("s1",)])
    assert delays(board, 3, excluded=[march(1)]) == []

    before = state(3)
    board.drop("applications-4.csv", "@4T09:00:00,a,v4,,", header=IDS)
    board.drop("clicks.csv", "@4T00:00:05,a,v9")
    board.ingest()
    assert state(3) == before


def test_forgetting_and_expiry_change_no_total(make_board):
    board = make_board()
    two_days_of_clicks(board)
    board.drop("views-3.csv", "@3T08:00:00,a,v5,s5,,1,1", header=VIEWS)
    rows = ["@3T09:00:00,a,,,bob", "@3T09:00:01,a,,,cy", "@3T09:00:02,a,v1,,ann"]
    board.drop("applications.csv", *rows, header=IDS)
    board.ingest()
    before = credited(board), board.warehouse.snapshot(march(3), 28)
    assert before[0] == [(1, "a", 2)]
    with user_views(board.warehouse, [march(1), march(3)], march(3)):
        pass
    kept = list((board.workspace.day_tables / "2026-03-03").iterdir())

    assert board.document("forget", "--user", "bob")["applications"] == 1
    forget(board.context, "cy")
    assert holders(board, "bob") == [] and kept[0].exists()
    for number, assignments in enumerate([(), ("event_retention_days=2",), ()]):
        board.drop(f"views-more-{number}.csv", f"@2T10:00:00,z,w{number},,,1,0", header=VIEWS)
        make_board(*assignments).ingest()  # which credits the applications again
        snapshot = board.warehouse.snapshot(march(3), 28)
        assert (credited(board), snapshot["applications"]) == (before[0], before[1]["applications"])
    assert days_with_users(board.warehouse) == {march(2)}
    board.command("artifacts", "verify")


def test_users_views_as_they_stood(make_board):
    board = make_board("floods.blocked_users=[robot]")
    views = ["00:00,a,s1,ann,tv", "00:07,b,s1,ann,tv", "00:08,c,,bob,"]
    views += ["00:00,a,s2,Guest,tv", "00:00,a,s3,,tv", "00:00,a,s4,robot,tv"]
    header = "timestamp,job_id,search_id,user_id,Device Category"
    board.drop("views.csv", *(f"@1T23:{view}" for view in views), header=header)
    events = ["@1T23:01:00,a,s1,click", "@2T00:00:05,b,s1,click", "@2T08:00:00,a,s1,apply"]
    board.drop("events.csv", *events, header="timestamp,job_id,search_id,event")
    board.ingest()

    def rows(last, days=(1,)):
        with user_views(board.warehouse, list(map(march, days)), march(last)) as connection:
            return connection.execute(
                """select user_id, job_id, second(shown_at), context, clicked, hour(applied_at)
                from user_views order by job_id"""
            ).fetchall()

    tv, bobs = {"device": "tv"}, ("bob", "c", 8, {}, False, None)
    assert rows(1) == [("ann", "a", 0, tv, True, None), ("ann", "b", 0, tv, False, None), bobs]
    [table] = board.workspace.day_tables.glob("*/*")
    table.write_bytes(b"damaged")
    assert rows(2) == [("ann", "a", 0, tv, True, 8), ("ann", "b", 0, tv, True, None), bobs]
    assert (rows(2, days=()), days_with_users(board.warehouse)) == ([], {march(1)})

    expected = rows(2)
    shutil.rmtree(board.workspace.day_tables)
    board.workspace.day_tables.touch()  # so that no table can be kept
    assert rows(2) == expected


@pytest.mark.parametrize("stamp", ["@1", "@1T09:00:00"])
def test_an_application_is_never_in_the_past_of_its_own_view(board, stamp):
    """It may have only a date, or come from a system whose clock is behind."""
    two_days_of_clicks(board)
    board.drop("applications.csv", f"{stamp},a,v1,s1,ann", header=IDS)
    board.ingest()
    with user_views(board.warehouse, [march(1)], march(1)) as connection:
        rows = connection.execute("select user_id, hour(applied_at) from user_views order by 1")
        assert rows.fetchall() == [("ann", 10), ("bob", None), ("cy", None)]


def test_a_click_may_say_that_it_led_to_an_application(board):
    board.drop("views.csv", "@1T09:00,a,v1", "@1T09:00,b,v2")
    header = "timestamp,job_id,view_id,applied"
    board.drop("clicks.csv", "@1T09:01,a,v1,yes", "@1T09:01,b,v2,no", header=header)
    board.ingest()
    counted = board.sql("select job_id, clicks, applications from job_days order by all")
    assert counted == [("a", 1, 1), ("b", 1, 0)]
