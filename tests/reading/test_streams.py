"""Event streams and pages of results, in the layouts that trackers publish."""

import io
import json
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clicklens.errors import ClicklensError
from clicklens.reading import read_log
from clicklens.settings.loading import load_settings

NOON = "2026-03-01T12:00:00Z"


@pytest.fixture
def stream(database, write):
    """Read records, or a file's content, and check that every row is accounted for."""

    def stream(name, content, *assignments):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        log = read_log(database, write(name, content), load_settings(assignments=assignments))

        def rows(kind, columns):
            if kind not in log.tables:
                return []
            select = f"select {columns} from {log.tables[kind]} order by line, columns('job_id')"
            return [row if len(row) > 1 else row[0] for row in database.execute(select).fetchall()]

        report, rejects = log.report, database.execute(f"from {log.rejects}").fetchall()
        assert report.loaded == sum(len(rows(kind, "line")) for kind in log.tables)
        assert report.read == report.loaded + report.filtered + len(rejects)
        return SimpleNamespace(rows=rows, report=report, rejects=rejects)

    return stream


def ubi(action, job=None, place=1, **more):
    attributes = {"object": {"object_id": job}, "position": {"ordinal": place}} if job else {}
    record = {"timestamp": NOON, "action_name": action, "query_id": "q1", "client_id": "c1"}
    return {**record, "user_query": "nurse", "event_attributes": attributes, **more}


UBI = [
    ubi("on_search"),
    ubi("impression", "A"),
    ubi("impression", "B", 2, user_id="u1"),
    ubi("click", "B", 2),
    ubi("click"),
    ubi("view", "B", 2),
    ubi("apply", "A"),
]


@pytest.mark.parametrize("name", ["ubi_events.jsonl", "views/all.jsonl", "clicks/all.jsonl"])
@pytest.mark.parametrize("is_dump", [False, True])
def test_ubi_events(stream, name, is_dump):
    log = stream(name, [{"_id": 1, "_source": record} for record in UBI] if is_dump else UBI)
    assert log.rows("views", "job_id, position, query, search_id, user_id") == [
        ("A", 1, "nurse", "q1", "c1"),
        ("B", 2, "nurse", "q1", "u1"),
    ]
    assert log.rows("clicks", "job_id, search_id") == [("B", "q1")]
    assert (log.report.kind, log.report.filtered) == ("events", 3)
    assert {event.name: event.kind for event in log.report.events} == {
        "impression": "views",
        "click": "clicks",
        "apply": "applications",
        **dict.fromkeys(["on_search", "click without a job", "view"]),
    }


def test_other_events_are_noted_only_if_they_may_be_views_or_clicks(stream):
    assert stream("e.jsonl", UBI).report.notes == []
    assert "adClicked (1)" in stream("e.jsonl", [*UBI, ubi("adClicked", "A")]).report.notes[0]
    assert "open (1)" in stream("e.jsonl", [*UBI[:3], ubi("open", "A")]).report.notes[0]


def test_settings_make_applications_the_target(stream):
    assert stream("e.jsonl", UBI, "events.clicks=[Apply]").rows("clicks", "job_id") == ["A"]
    log = stream("e.jsonl", UBI, "events.views=[click]", "events.clicks=[apply]")
    assert (log.rows("views", "job_id"), log.rows("clicks", "job_id")) == (["B"], ["A"])


def test_applications_under_further_names_and_on_pages(stream):
    log = stream("e.jsonl", [*UBI, ubi("CV sent", "B")], "events.applications=[cv_sent]")
    assert log.rows("applications", "job_id") == ["A", "B"]
    page = {"timestamp": NOON, "results": ["A", "B"], "applied_ids": ["B"]}
    page |= {"device": {"category": "tv"}, "geo": {"city": "Reno"}}
    context = {"device": "tv", "location": "Reno"}
    assert stream("pages.jsonl", [page]).rows("views", "clicked, applied, context") == [
        (None, False, context),
        (True, True, context),
    ]


def test_ubi_queries(stream):
    record = {"timestamp": NOON, "query_id": "q1", "query": '{"match": {}}', "user_query": "nurse"}
    record |= {"query_attributes": {"device": "phone"}, "query_response_hit_ids": ["B", "007"]}
    empty = record | {"query_response_hit_ids": []}
    log = stream("ubi_queries.jsonl", [record, empty], "context_columns=[device]")
    assert log.rows("views", "job_id, position, query, search_id, context") == [
        ("007", 2, "nurse", "q1", {"device": "phone"}),
        ("B", 1, "nurse", "q1", {"device": "phone"}),
    ]
    assert (log.report.kind, log.report.filtered) == ("views", 1)


def test_metarank_events_hold_jobs_views_and_clicks(stream):
    def event(kind, id_, fields=(), **more):
        pairs = [{"name": name, "value": value} for name, value in fields]
        return {"event": kind, "id": id_, "timestamp": "1772366400000", "fields": pairs, **more}

    log = stream(
        "events.jsonl",
        [
            event("item", "e1", [("title", "Cook"), ("state", "TX"), ("salary", 30)], item="A"),
            event("item", "e2", [("salary", 31)], item="A"),
            event("user", "e3", [("age", 33)], user="u1"),
            event(
                "ranking", "r1", [("query", "cook")], user="u1", items=[{"id": "A"}, {"id": "B"}]
            ),
            event("interaction", "e4", type="click", ranking="r1", item="B"),
            event("interaction", "e5", type="purchase", ranking="r1", item="B"),
        ],
    )
    assert log.rows("jobs", "job_id, title, state, extras") == [
        ("A", "Cook", "TX", {"salary": "30"}),
        ("A", "", None, {"salary": "31"}),
    ]
    assert log.rows("views", "job_id, position, query, search_id, user_id") == [
        ("A", 1, "cook", "r1", "u1"),
        ("B", 2, "cook", "r1", "u1"),
    ]
    assert (log.rows("clicks", "job_id, search_id"), log.report.filtered) == ([("B", "r1")], 2)


def as_parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("save", [list, as_parquet])
def test_ga4_events(stream, save):
    def event(name, *jobs):
        term = {"key": "search_term", "value": {"string_value": "cook", "int_value": None}}
        return {
            "event_date": "20260301",
            "event_timestamp": 1772366400000000,
            "event_name": name,
            "event_params": [term],
            "items": [{"item_id": job} for job in jobs],
        }

    records = [
        event("view_item_list", "A", "B"),
        event("select_item", "B"),
        event("view_item", "B"),
    ]
    log = stream("export", save([*records, event("page_view")]))
    assert log.rows("views", "job_id, position, query") == [("A", 1, "cook"), ("B", 2, "cook")]
    assert (log.rows("clicks", "job_id"), log.report.filtered) == (["B"], 2)


def test_segment_events(stream):
    shown = {"products": [{"product_id": "A", "position": 11}]}
    records = [
        {"type": "track", "event": "Product List Viewed", "timestamp": NOON, "properties": shown},
        {
            "type": "track",
            "event": "Product Clicked",
            "timestamp": NOON,
            "properties": {"product_id": "A"},
        },
        {"type": "page", "timestamp": NOON},
    ]
    log = stream("tracks.jsonl", records)
    assert (log.rows("views", "job_id, position"), log.rows("clicks", "job_id")) == (
        [("A", 11)],
        ["A"],
    )


def test_a_retried_segment_event_has_the_same_id(stream):
    def track(event, id_, **properties):
        return {"event": event, "messageId": id_, "timestamp": NOON, "properties": properties}

    shown = track("Product List Viewed", "m1", products=[{"product_id": "A"}])
    searched = track("Product List Viewed", "m2", products=[{"product_id": "A"}], search_id="s1")
    clicks = [
        track("Product Clicked", "m3", product_id="A"),
        track("Job Clicked", "m4", job_id="A"),
    ]
    log = stream("tracks.jsonl", [shown, shown, searched, *clicks, *clicks])
    assert log.rows("views", "view_id, search_id") == [("m1", None), ("m1", None), (None, "s1")]
    assert log.rows("clicks", "retry_id") == ["m3", "m4"] * 2


def test_the_report_names_the_files_own_columns(stream):
    report = stream("e.jsonl", UBI).report
    assert report.columns["event"] == "action_name"
    assert report.columns["job_id"] == "event_attributes.object.object_id"
    assert report.other_columns == ["client_id"]


def test_a_setting_overrides_a_layout(stream):
    events = [ubi("impression", "A", ref="B")]
    log = stream("e.jsonl", events, "columns.job_id=ref", "columns.position=none")
    assert log.rows("views", "job_id, position") == [("B", None)]


def test_a_layout_of_events_leaves_a_flat_file_as_it_is(stream):
    log = stream("views.csv", f"timestamp,job_id,user_query,query_id\n{NOON},A,cook,7\n")
    assert log.rows("views", "query, search_id") == [("cook", None)]


def test_a_column_that_a_vendor_also_has_hides_no_results(stream):
    events = [{"event": "search", "results": ["A"]}, {"event": "purchase", "items": ["B"]}]
    assert stream("e.jsonl", [PAGE | event for event in events]).rows("views", "job_id") == ["A"]


@pytest.mark.parametrize("blank", [" ", "NULL"])
def test_a_blank_cell_does_not_hide_the_column_that_replaces_it(stream, blank):
    header = "derived_tstamp,event_name,se_action,job_id,user_id,domain_userid\n"
    log = stream("atomic.csv", f"{header}{NOON},click,{blank},A,{blank},d1\n")
    assert log.rows("clicks", "job_id, user_id") == [("A", "d1")]


def test_a_csv_stream_accounts_for_its_bad_rows(stream):
    header = "collector_tstamp,event,se_action,se_label\n"
    rows = f"{NOON},struct,view,A\n\n{header}{NOON},struct,click,A\ncut\nnever,struct,click,B\n"
    log = stream("atomic.csv", header + rows, "columns.job_id=se_label")
    assert (log.rows("views", "job_id"), log.rows("clicks", "job_id")) == (["A"], ["A"])
    assert (sorted(line for line, *_ in log.rejects), log.report.skipped_lines) == ([6, 7], [4])


def test_a_partition_that_a_layout_reads_is_reported(stream):
    log = stream("action_name=click/part.csv", f"timestamp,job_id\n{NOON},A\n")
    assert (log.rows("clicks", "job_id"), log.report.columns["event"]) == (["A"], "action_name=*/")


def test_a_partition_may_name_the_event(stream):
    content = f"timestamp,job_id\n{NOON},A\n"
    assert stream("event=click/part.csv", content).rows("clicks", "job_id") == ["A"]
    assert stream("event=share/part.csv", content).report.filtered == 1


@pytest.mark.parametrize(
    ("name", "kind", "column"),
    [("clicks.csv", "clicks", "type\nview\napply"), ("views.csv", "views", "event\nserved\nserved"),
     ("clicks.csv", "clicks", "type\nsearch\nemail")],
)  # fmt: skip
def test_a_column_that_names_no_known_event_leaves_a_named_file_as_it_is(
    stream, name, kind, column
):
    header, *values = column.split()
    log = stream(name, f"timestamp,job_id,{header}\n" + "".join(f"{NOON},A,{v}\n" for v in values))
    assert (log.report.kind, log.rows(kind, "job_id")) == (kind, ["A", "A"])


def test_a_boards_own_names_are_refused_until_the_settings_give_them(stream):
    content = f"timestamp,job_id,what\n{NOON},A,served\n{NOON},A,opened\n"
    with pytest.raises(ClicklensError, match=r"`columns\.event`"):
        stream("log.csv", content)
    with pytest.raises(ClicklensError, match=r"'opened', 'served'.*`events\.views`"):
        stream("log.csv", content, "columns.event=what")
    log = stream(
        "log.csv", content, "columns.event=what", "events={views: [served], clicks: [opened]}"
    )
    assert log.rows("views", "job_id") == log.rows("clicks", "job_id") == ["A"]


def test_a_row_that_stands_for_many_events_is_not_one_event(stream):
    with pytest.raises(ClicklensError, match="several events"):
        stream("log.csv", "date,job_id,event_name,Event count\n2026-03-01,A,impression,40\n")


PAGE = {"timestamp": NOON, "search_id": "s1", "query": "cook"}
SAVERS = {
    "json": list,
    "parquet": as_parquet,
    "csv": lambda pages: pd.DataFrame(pages).to_csv(index=False),
}


@pytest.mark.parametrize(
    ("format_", "results"),
    [
        *((format_, ["007", "a, b", "1e3"]) for format_ in SAVERS),
        ("json", [{"job_id": "007"}, {"job_id": "a, b"}, {"job_id": "1e3"}]),
        ("parquet", [{"id": "007"}, {"id": "a, b"}, {"id": "1e3"}]),
    ],
)
def test_each_entry_of_a_page_is_a_view_at_its_place(stream, format_, results):
    log = stream("searches", SAVERS[format_]([PAGE | {"results": results}]), "first_position=0")
    assert log.rows("views", "job_id, position, search_id") == [
        ("007", 1, "s1"),
        ("1e3", 3, "s1"),
        ("a, b", 2, "s1"),
    ]


@pytest.mark.parametrize(
    "page",
    [
        {"results": [{"job_id": 1}, {"job_id": 2, "clicked": True}]},
        {"results": [1, 2], "clicked": [2]},
        {"results": ["1", "2"], "clicked_job_id": "2"},
    ],
)
def test_a_page_may_say_which_of_its_jobs_were_clicked(stream, page):
    assert stream("s.jsonl", [PAGE | page]).rows("views", "job_id, clicked") == [
        ("1", False),
        ("2", True),
    ]


def test_a_click_somewhere_on_a_page_is_no_click_on_every_job(stream):
    pages = [PAGE | {"results": ["A", "B"], "clicked": True}]
    assert stream("s.jsonl", pages).report.unread == {"clicked is neither true nor false": 2}
    with pytest.raises(ClicklensError, match=r"`columns\.clicked`"):
        stream("s.jsonl", pages * 6)
    assert stream("s.jsonl", pages, "columns.clicked=none").rows("views", "clicked") == [None, None]


def test_settings_name_a_list_and_its_id(stream):
    pages = [PAGE | {"shown": [{"sku": "A"}, {"sku": ["B"]}]}]
    with pytest.raises(ClicklensError, match=r"shown\[\]\.sku.*columns\.job_id"):
        stream("s.jsonl", pages, "columns.results=shown")
    log = stream("s.jsonl", pages, "columns.results=shown", "columns.job_id=sku")
    assert (log.rows("views", "job_id"), log.report.rejected) == (["A"], 1)
    assert (
        stream("s.jsonl", [PAGE | {"results": ["A"]}], "columns.job_id=results").report.loaded == 1
    )


def test_a_type_that_names_no_event_leaves_pages_as_views(stream):
    pages = [PAGE | {"type": type_, "results": ["A"]} for type_ in ("web", "app")]
    assert stream("clicks/searches.jsonl", pages).rows("views", "job_id") == ["A", "A"]


def test_metaranks_items_may_come_in_a_file_of_their_own(stream):
    title = [{"name": "title", "value": "Cook"}]
    item = {"event": "item", "id": "e1", "timestamp": NOON, "item": "A", "fields": title}
    assert stream("items.jsonl", [item]).rows("jobs", "job_id, title") == [("A", "Cook")]


def test_an_event_that_lost_its_name_is_noted(stream):
    log = stream("e.jsonl", [*UBI, ubi(None, "A"), ubi("impression\0", "C")])
    assert log.rows("views", "job_id") == ["A", "B", "C"] and "unnamed (1)" in log.report.notes[0]


@pytest.mark.parametrize(
    ("save", "page", "settings"),
    [
        (list, {"job_id": ["A", "B"]}, ()),
        (as_parquet, {"job_id": ["A", "B"]}, ()),
        (list, {"shown": ["A", "B"]}, ("columns.job_id=shown",)),
        (list, {"response": {"results": [{"job": {"id": "A"}}, {"job": {"id": "B"}}]}}, ()),
    ],
)
def test_a_list_is_found_by_its_type_or_inside_an_object(stream, save, page, settings):
    log = stream("log", save([PAGE | page] * 2), *settings)
    assert log.rows("views", "job_id, position") == [("A", 1), ("B", 2)] * 2


def test_lists_in_a_clicks_file_are_clicks(stream):
    log = stream("clicks.jsonl", [PAGE | {"job_ids": ["A"]}] * 2)
    assert (log.rows("clicks", "job_id"), log.rows("views", "job_id")) == (["A", "A"], [])


def test_ubi_events_in_an_answer_of_opensearch(stream):
    answer = {"took": 3, "hits": {"hits": [{"_id": "x", "_source": event} for event in UBI]}}
    assert stream("dump.json", json.dumps(answer)).rows("views", "job_id") == ["A", "B"]


def test_a_later_page_of_ubi_starts_at_the_requests_offset(stream):
    page = {"timestamp": NOON, "user_query": "cook", "query_response_hit_ids": ["A", "B"]}
    log = stream("queries.jsonl", [page | {"query": '{"from": 20}'}, page | {"query": "cook"}])
    assert log.rows("views", "position") == [21, 22, 1, 2]


@pytest.mark.parametrize("key", ["item_list_index", "index"])
def test_ga4_items_have_their_own_positions(stream, key):
    def shown(*places):
        items = [{"item_id": f"J{n}", key: place} for n, place in enumerate(places)]
        return {"event_timestamp": NOON, "event_name": "view_item_list", "items": items}

    log = stream("export", [shown("21", "(not set)", "23"), shown("(not set)", "(not set)")])
    assert log.rows("views", "position") == [21, None, 23, 1, 2]


def test_snowplows_times_are_in_utc(stream):
    content = "derived_tstamp,se_action,job_id\n2026-03-02 03:00:00.000,click,A\n"
    log = stream("atomic.csv", content, "timezone=America/Denver")
    assert log.rows("clicks", "day::text") == ["2026-03-01"]


def test_algolias_events_go_by_their_type_and_conversions_by_their_name(stream):
    def event(type_, name, *jobs):
        own = {"eventType": type_, "eventName": name, "objectIDs": jobs}
        return own | {"userToken": "t1", "timestamp": 1772366400000}

    events = [event("view", "Jobs", "A", "B"), event("click", "Jobs", "B") | {"queryID": "q"}]
    events += [event("conversion", "Job Applied", "B"), event("conversion", "Job Saved", "A")]
    log = stream("insights.json", json.dumps({"events": events}))
    assert log.rows("views", "job_id, user_id") == [("A", "t1"), ("B", "t1")]
    assert log.rows("clicks", "job_id, search_id") == [("B", "q")]
    assert log.rows("applications", "job_id") == ["B"]


def test_long_pages_with_many_clicks_need_little_memory(write):
    jobs = [f"j{number}" for number in range(10_000)]
    page = json.dumps(PAGE | {"results": jobs, "clicked_ids": jobs[::10]})
    config = {"threads": 1, "memory_limit": "150MB", "temp_directory": ""}
    with duckdb.connect(config=config) as connection:
        log = read_log(connection, write("pages.jsonl", f"{page}\n" * 4), load_settings())
        counts = connection.sql(f"select count(*), count_if(clicked) from {log.rows}").fetchall()
    assert counts == [(40_000, 4_000)]
