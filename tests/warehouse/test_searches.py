"""Search ids, pages of results, and the context of a request."""

from datetime import date

from clicklens.evidence.pages import PageCounts, sample_pages
from clicklens.warehouse import DayTotals, ingest
from clicklens.warehouse.loading.context_columns import unused_columns_note

FIRST, SECOND = date(2026, 3, 1), date(2026, 3, 2)
SEARCHES = "timestamp,search_id,job_id,position,query,Device Type,os"
CLICKS = "timestamp,search_id,job_id"


def by_context(board):
    with board.warehouse.window(SECOND, 28) as window:
        rows = "select job_id, context, views, clicks from context_exposures order by all"
        return window.execute(rows).fetchall()


def pages(board, last=SECOND):
    with board.warehouse.pages([FIRST], last) as connection:
        rows = """select list(job_id || if(clicked, '*', '') order by position)
            from page_views group by day, search_id order by 1"""
        return [" ".join(page) for (page,) in connection.execute(rows).fetchall()]


def test_a_click_finds_its_view_by_search_and_job(board):
    views = ["@1T23:50:00,s1,a,1,cook,,", "@1T23:50:00,s1,b,2,cook,,", "@1T23:59:00,s2,b,1,chef,,"]
    board.drop("views.csv", *views, "@1T23:49:59,s1,b,2,,,", header=SEARCHES)
    clicks = ["@1T23:59:30,s1,b", "@1T23:59:31,s1,b", "@2T00:00:05,s1,a", "@1T23:59:40,s9,b"]
    board.drop("clicks.csv", *clicks, header=CLICKS)
    board.ingest()
    assert board.warehouse.totals(FIRST) == DayTotals(
        views=3, clicks=2, late_clicks=1, duplicates=1, repeats=1, orphans=1
    )
    assert board.sql("select query from views order by 1") == [("chef",), ("cook",), ("cook",)]
    assert (pages(board), pages(board, FIRST)) == (["a* b*", "b"], ["a b*", "b"])


def test_clicks_with_a_search_id_count_where_the_views_have_none(board):
    board.drop("views.csv", "@1T10:00:00,a,v1", "@1T10:00:01,a,v2")
    board.drop("clicks.csv", "@1T10:00:05,s1,a", "@1T10:00:06,s1,a", header=CLICKS)
    board.ingest()
    assert board.warehouse.totals(FIRST) == DayTotals(views=2, clicks=1, repeats=1)


def test_one_view_id_for_a_whole_page(board):
    views = ["@1T10:00:00,a,p1,1", "@1T10:00:00,b,p1,2", "@1T10:00:00,b,p1,2", "@1T11:00:00,c,v1,1"]
    board.drop("views.csv", *views, header="timestamp,job_id,impression_id,position")
    board.drop("clicks.csv", "@1T10:00:05,b,p1", "@1T10:00:06,z,p1", "@1T11:00:05,typo,v1")
    totals = board.ingest()["totals"]
    assert board.job_days() == [(1, "a", 1, 0), (1, "b", 1, 1), (1, "c", 1, 1)]
    assert (totals["duplicates"], totals["orphans"]) == (1, 1)
    assert board.sql("select count(*) from views") == [(3,)]
    assert pages(board) == ["a b*"]


def test_without_an_id_a_page_is_one_users_views_of_one_moment_and_query(board):
    views = ["a,1,ann,cook", "b,2,ann,cook", "b,1,bob,cook", "c,1,ann,chef", "d,1,,cook"]
    header = "timestamp,job_id,position,user_id,query"
    board.drop("views.csv", *(f"@1T10:00:00,{view}" for view in views), header=header)
    board.drop("clicks.csv", "@1T10:00:05,b,bob", header="timestamp,job_id,user_id")
    board.ingest()
    assert pages(board) == ["a b", "b*", "c"]


def test_a_sampled_page_has_one_query_and_shows_each_job_once(board):
    views = [
        *("s1,a,1,cook", "s1,b,2,cook", "s1,c,1,chef", "s1,d,2,chef"),  # one id for a whole visit
        *("s2,a,1,cook", "s2,a,3,cook"),  # a single ad
        *("s3,a,1,cook", "s3,b,1,cook"),  # a single position
        *("s4,a,1,chef", "s4,b,2,chef", "s4,a,4,chef"),
    ]
    stamped = (f"@1T10:00:{second:02},{view},," for second, view in enumerate(views))
    board.drop("views.csv", *stamped, header=SEARCHES)
    clicks = ["s1,d", "s2,a", "s3,b", "s4,a"]
    board.drop("clicks.csv", *(f"@1T10:01:00,{click}" for click in clicks), header=CLICKS)
    board.ingest()
    with board.warehouse.pages([FIRST], FIRST) as connection:
        counts, rows = sample_pages(connection)
    assert counts == PageCounts(with_several_ads=4, with_positions=3)
    shown = rows.group_by("page", use_threads=False).aggregate(
        [("job_id", "list"), ("position", "list"), ("clicked", "list")]
    )
    assert sorted(tuple(page.values()) for page in shown.drop_columns("page").to_pylist()) == [
        (["a", "b"], [1, 2], [False, False]),
        (["a", "b"], [1, 2], [True, False]),
        (["c", "d"], [1, 2], [False, True]),
    ]


def test_context_splits_views_and_counts_and_leaves_the_other_relations_alone(make_board):
    board = make_board("context_columns=[device type]")
    views = ["s1,a,1,q,phone,x", "s2,a,1,q,phone,y", 's3,a,1,q,"it\'s ""odd""",x', "s4,a,1,q,,x"]
    board.drop("views.csv", *(f"@1T10:00:00,{view}" for view in views), header=SEARCHES)
    board.drop("clicks.csv", "@1T10:00:05,s2,a", header=CLICKS)
    board.drop("counts.csv", "@2,b,9,2,tv", header="date,job_id,views,clicks,device_type")
    board.ingest()
    assert by_context(board) == [
        ("a", {}, 1, 0),
        ("a", {"device_type": 'it\'s "odd"'}, 1, 0),
        ("a", {"device_type": "phone"}, 2, 1),
        ("b", {"device_type": "tv"}, 9, 2),
    ]
    with board.warehouse.window(SECOND, 28) as window:
        rows = window.execute("select job_id, views, clicks from window_jobs order by 1").fetchall()
    assert rows == [("a", 4, 1), ("b", 9, 2)]
    columns = [name for name, *_ in board.sql("describe views")]
    assert columns == [
        "day",
        "timestamp",
        "job_id",
        "view_id",
        "user_id",
        "position",
        "query",
        "clicked",
        "variant",
        "applied",
    ]


def test_device_and_location_need_no_setting(make_board):
    board, without = make_board(), make_board("usual_columns=false")
    board.drop("views.csv", "@1T10:00:00,s1,a,1,q,phone,x", header=SEARCHES)
    board.drop("counts.csv", "@2,b,9,2,Ohio", header="date,job_id,views,clicks,userLocation")
    assert ingest(without.context).warnings == []
    assert by_context(without) == [("a", {}, 1, 0), ("b", {}, 9, 2)]
    assert set(board.statuses().values()) == {"unchanged"}
    assert by_context(board) == [
        ("a", {"device": "phone"}, 1, 0),
        ("b", {"location": "Ohio"}, 9, 2),
    ]
    for one, unused in ((board, ": os."), (without, ": device_type, os.")):
        note = unused_columns_note(one.warehouse.catalog, one.context.settings, FIRST, SECOND)
        assert unused in note


def test_a_column_that_is_named_later_is_filled_or_spoken_of(make_board):
    plain, by_device = (
        make_board("usual_columns=false"),
        make_board("context_columns=[device_type]"),
    )
    plain.drop(
        "views_1.csv", "@1T10:00:00,s1,a,1,q,phone,x", "@1T10:00:00,s2,a,1,q,tv,x", header=SEARCHES
    )
    gone = plain.drop("views_2.csv", "@2T10:00:00,s3,b,1,q,phone,x", header=SEARCHES)
    plain.ingest()
    snapshot = plain.warehouse.snapshot(SECOND, 28)
    gone.unlink()

    [warning] = ingest(by_device.context).warnings
    assert "device_type is empty for the rows of logs/views_2.csv" in warning
    filled = [("a", {"device_type": "phone"}, 1, 0), ("a", {"device_type": "tv"}, 1, 0)]
    assert by_context(by_device) == [*filled, ("b", {}, 1, 0)]
    assert by_device.warehouse.snapshot(SECOND, 28) != snapshot

    # Trying another column costs the first nothing, and is no change to those who name neither.
    assert (
        "names os_name, which no"
        in ingest(make_board("context_columns=[os, os name]").context).warnings[1]
    )
    assert by_context(by_device)[:2] == filled
    assert plain.warehouse.snapshot(SECOND, 28) == snapshot
    assert by_context(plain) == [("a", {}, 2, 0), ("b", {}, 1, 0)]


def test_a_list_of_results_moves_to_the_positions_that_its_impressions_state(board):
    page = {"timestamp": "@1T09:00Z", "user_query": "cook", "query_response_hit_ids": [*"abc"]}
    board.drop_records("queries.jsonl", page | {"query_id": "q1"}, page | {"query_id": "q2"})
    board.ingest()
    seen = {"timestamp": "@1T09:01Z", "action_name": "impression", "query_id": "q2"}
    board.drop_records("events.jsonl", seen | {"job_id": "b", "position": 22})
    board.ingest()
    for relation in ("views", "stored.exposures"):
        placed = board.sql(f"select position, query from {relation} order by all")
        assert placed == [(position, "cook") for position in (1, 2, 3, 21, 22, 23)]


def test_an_event_that_segment_sends_again_in_another_file_counts_once(board):
    def track(event, id_, minute):
        own = {"products": [{"product_id": "a"}]} if "List" in event else {"product_id": "a"}
        when = f"@1T09:0{minute}:00Z"
        return {"event": event, "messageId": id_, "timestamp": when, "properties": own}

    views = [track("Product List Viewed", f"v{n}", n) for n in range(3)]
    clicks = [track("Product Clicked", f"c{n}", 3 + n) for n in range(2)]
    board.drop_records("first.jsonl", *views, *clicks, track("apply", "a1", 5))
    board.drop_records("second.jsonl", track("Product Clicked", "c1", 7), track("apply", "a1", 8))
    assert board.ingest()["refused"] == []
    assert board.sql("select views, clicks, applications from job_days") == [(3, 2, 1)]
