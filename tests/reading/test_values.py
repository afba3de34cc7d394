"""Ids, numbers, dates and times: the right value, a rejected row, or a refusal. Never a guess."""

import datetime as dt
import json

import pytest


def counts(*views, separator=","):
    rows = [
        ["date", "job_id", "views", "clicks"],
        *(["2026-03-01", "a", f'"{v}"', "0"] for v in views),
    ]
    return "".join(separator.join(row) + "\n" for row in rows)


def stamped(*timestamps):
    return "timestamp,job_id\n" + "".join(f'"{timestamp}",a\n' for timestamp in timestamps)


def bids(*values, separator=","):
    rows = [["job_id", "title", "bid"], *(["a", "Cook", f'"{value}"'] for value in values)]
    return "".join(separator.join(row) + "\n" for row in rows)


def test_ids_stay_as_typed_after_50000_plain_ones(read, duckdb_only):
    odd = ["007", "7", "12e3", "1234567890123456789", "1.60", "'); drop", "=cmd()"]
    rows = "".join(f"{id_},a\n" for id_ in [*range(50_000), *odd])
    assert read("jobs.csv", "job_id,title\n" + rows)["job_id"][50_000:] == odd


def test_an_id_guarded_against_spreadsheets_is_the_id(read):
    assert read("jobs.csv", 'job_id,title\n="007",a\n"=""08""",b\n')["job_id"] == ["007", "08"]


def test_counts_that_all_end_in_three_zeros_are_not_guessed(refusal):
    content = "date;job_id;views;clicks\n2026-03-01;a;5.000;1.000\n"
    assert "decimal_mark" in refusal("counts.csv", content)


def test_words_for_missing_never_become_one_id(read):
    words = ["NULL", "\\N", "None", "nan", "undefined", "-", "", " "]
    rows = "".join(f"2026-03-01,a,{word}\n2026-03-01,{word},v\n" for word in words)
    result = read("views.csv", "timestamp,job_id,view_id\n" + rows)
    assert result["view_id"] == [None] * len(words)
    assert result.report.reasons == {"job_id is missing": len(words)}


def test_ids_that_a_spreadsheet_spoiled_are_rejected_or_noted(read):
    result = read("jobs.csv", "job_id,title\n1.23457E+18,a\n#REF!,b\n7.0,c\n")
    assert (result["job_id"], result.rejected_lines) == (["7.0"], [2, 3])
    assert "7.0 is not 7" in result.report.notes[-1]
    clicks = read("clicks.csv", "timestamp,job_id,view_id\n2026-03-01,a,7.0\n")
    assert "7.0 is not 7" in clicks.report.notes[-1]


def test_fractions_and_negatives_are_never_rounded(read):
    rows = ["-3,0,1", "2.5,1,1", ",1,1", "10,1,-1", "12.0,1e0,2.0", "5,0,"]
    header = "date,job_id,views,clicks,position\n"
    result = read("counts.csv", header + "".join(f"2026-03-01,a,{row}\n" for row in rows))
    assert (result["views"], result["position"]) == ([10, 12, 5], [None, 2, None])
    assert [reason for _, reason, _ in result.rejects] == [
        "views is below 0",
        "views is not a whole number",
        "views is missing",
    ]


@pytest.mark.parametrize(("whole", "expected"), [(2, None), (30, 3)])
def test_average_positions_are_all_left_unread_but_one_slip_is_not(read, whole, expected):
    rows = "2026-03-01,a,9,1,4.7\n" + "2026-03-01,b,9,1,3\n" * whole
    result = read("counts.csv", f"date,job_id,views,clicks,position\n{rows}")
    assert result["position"] == [None] + [expected] * whole


@pytest.mark.parametrize(
    ("name", "needed", "optional"),
    [
        ("views.csv", "timestamp,job_id", "view_id,search_id,user_id,position,clicked,applied"),
        ("clicks.csv", "timestamp,job_id", "view_id,search_id,user_id,applied"),
        ("applications.csv", "timestamp,job_id", "view_id,search_id,user_id"),
        ("counts.csv", "date,job_id,views,clicks", "applications,position,extracted_at"),
        ("jobs.csv", "title,job_id", "posted_at,updated_at,closed_at,expires_at,bid"),
    ],
)
def test_an_optional_field_never_costs_its_row(read, name, needed, optional):
    fields = optional.split(",")
    row = ["2026-03-01", "a", "5", "1"][: needed.count(",") + 1] + ["[?]"] * len(fields)
    report = read(name, f"{needed},{optional}\n{','.join(row)}\n").report
    assert report.loaded == 1
    assert {reason.split()[0] for reason in report.unread} == set(fields)


@pytest.mark.parametrize(
    ("separator", "written"),
    [(",", "1,234"), (";", "1.234"), ("\t", "1.234"), ("\t", "1,234"), (";", "1\u202f234"),
     (";", "1'234"), (";", "1.234,00"), (",", "1,234.0"), (",", "１２３４"), (",", "1.234E+3")],
)  # fmt: skip
def test_views_as_the_locale_writes_them(read, separator, written):
    assert read("counts.csv", counts(written, 7, separator=separator))["views"] == [1234, 7]


def test_a_point_groups_thousands_only_where_the_file_allows_it(read):
    assert "decimal_mark" in read("counts.csv", counts("1.234")).rejects[0][1]
    assert read("counts.csv", counts("1.234"), "decimal_mark=,")["views"] == [1234]
    assert read("counts.csv", counts("1.234", "1.234.567"))["views"] == [1234, 1234567]
    assert read("counts.csv", counts("5.000", "0.000", separator=";"))["views"] == [5, 0]


def test_other_numbers_settle_an_ambiguous_one(read, refusal):
    assert read("jobs.csv", bids("1.234", "0,5", "2 €", separator=";"))["bid"] == [1234, 0.5, 2]
    assert read("jobs.csv", bids("1.234", "0.5", separator=";"))["bid"] == [1.234, 0.5]
    assert read("jobs.csv", bids("1,234", "$0.50", "n/a"))["bid"] == [1234, 0.5, None]
    assert read("jobs.csv", bids("1.234"))["bid"] == [1.234]
    assert "decimal_mark" in refusal("jobs.csv", bids("1.234", separator=";"))
    assert "1,234 may mean 1.234 or 1234" in refusal("jobs.csv", bids("1,234"))


def test_a_job_loads_without_what_is_no_price(read):
    result = read("jobs.csv", bids("-1", "inf", "1e999", "1_0", "1.2.3", "about 2", "#DIV/0!", 2))
    assert (result["bid"], result.rejects) == ([None] * 7 + [2], [])
    note = "Loaded 1 row whose bid is a spreadsheet's error, without it: line 8."
    assert note in result.report.notes


def test_a_spreadsheets_error_costs_only_a_value_that_the_row_can_do_without(read):
    jobs = read("jobs.csv", "job_id,title,posted_at\na,Cook,#####\n#REF!,Baker,2026-03-01\n")
    assert (jobs["posted_at"], jobs.rejected_lines) == ([None], [3])
    assert "posted_at is a spreadsheet's error" in jobs.report.notes[-1]
    views = read("views.csv", "timestamp,job_id,position\n2026-03-01,a,#VALUE!\n#NAME?,b,1\n")
    assert (views["position"], views.rejected_lines) == ([None], [3])


def placed(*positions, separator=","):
    rows = [
        ["timestamp", "job_id", "position"],
        *(["2026-03-01", "a", f'"{p}"'] for p in positions),
    ]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("separator", "written", "meant"),
    [(",", ["1,000"], [1000]), (";", ["1.000", 7], [1000, 7]), (",", ["1.000"], [1]),
     (",", ["1,204", "1 000"], [1204, 1000]), (";", ["1,000", "2,000"], [1, 2])],
)  # fmt: skip
def test_positions_group_thousands_as_counts_do(read, separator, written, meant):
    assert read("views.csv", placed(*written, separator=separator))["position"] == meant


def test_positions_from_zero_need_their_setting(read, refusal):
    content = placed(0, 1, "2.0", "0.0", 100)
    assert read("views.csv", content, "first_position=0")["position"] == [1, 2, 3, 1, 101]
    assert "`first_position: 0`" in refusal("views.csv", content)
    assert read("views.csv", placed(0, 1, 1, 1, 2))["position"] == [None, 1, 1, 1, 2]


def test_a_list_or_an_object_is_never_an_id(read):
    ids = [["A"], {"id": "B"}, [], "{0A1B-2C}", "[old]7", 8]
    records = (json.dumps({"timestamp": "2026-03-01", "job_id": id_}) for id_ in ids)
    result = read("views.jsonl", "\n".join(records))
    assert (result["job_id"], result.rejected_lines) == (["{0A1B-2C}", "[old]7", "8"], [1, 2, 3])
    assert "`columns.results`" in result.rejects[0][1]


def test_clicks_are_capped_at_views_and_reported(read):
    result = read("counts.csv", "date,job_id,views,clicks\n2026-03-01,a,5,9\n2026-03-01,b,5,5\n")
    assert (result["clicks"], result.report.capped, result.report.capped_lines) == ([5, 5], 1, [2])


def test_clicked_in_its_usual_spellings(read):
    words = ["1", "TRUE", "yes", "1.0", "0", "False", "N", "", "maybe"]
    rows = "".join(f"2026-03-01,a,{word}\n" for word in words)
    result = read("events.csv", "timestamp,job_id,clicked\n" + rows)
    assert (result["clicked"], result.rejected_lines) == ([True] * 4 + [False] * 5, [])


MOMENT = dt.datetime(2026, 3, 15, 4, 30, tzinfo=dt.UTC)  # 00:30 in New York, in summer time
SPELLINGS = [
    "2026-03-14T23:30:00-05:00", "2026-03-14T23:30-05", "2026-03-15T10:00:00+0530",
    "2026-03-15T04:30:00Z", "2026-03-15 04:30:00.000 UTC", "2026-03-15 05:30:00 +01:00",
    "2026-03-15 00:30:00", "2026-03-15T00:30", " 2026-03-15 00:30:00 ", "2026-3-15 0:30",
    "1773549000", "1773549000.0", "1773549000000", "1773549000000000", "1773549000000000000",
    "2026/03/15 00:30:00", "15.03.2026 00:30", "3/15/2026 12:30:00 AM", "3/15/26 0:30",
    "15 Mar 2026 00:30", "March 15, 2026 at 12:30 am", "Sun, 15 Mar 2026 04:30:00 GMT",
    "14/Mar/2026:23:30:00 -0500", "20260315T043000Z", "20260315003000", "2026年3月15日 00:30",
    "2026-03-15 13:30:00 Asia/Tokyo", "2026-03-14 21:30:00 PDT", "46096.0208333333",
    "Sun Mar 15 2026 05:30:00 GMT+0100 (Central European Standard Time)",
]  # fmt: skip


def test_every_spelling_of_one_moment(read):
    result = read("views.csv", stamped(*SPELLINGS), "timezone=America/New_York")
    assert dict(zip(SPELLINGS, result["timestamp"], strict=True)) == dict.fromkeys(
        SPELLINGS, MOMENT
    )
    assert set(result.days) == {"2026-03-15"}


def test_days_across_daylight_saving_changes(read):
    # New York's midnight is at 05:00 UTC until 8 March, at 04:00 until 1 November, then at 05:00.
    times = [
        "03-08T04:59",
        "03-08T05:00",
        "03-09T03:59",
        "03-09T04:00",
        "11-02T04:59",
        "11-02T05:00",
    ]
    moments = [dt.datetime.fromisoformat(f"2026-{time}Z") for time in times]
    days = [f"2026-{day}" for day in ("03-07", "03-08", "03-08", "03-09", "11-01", "11-02")]
    for write in (dt.datetime.isoformat, lambda moment: int(moment.timestamp() * 1000)):
        content = stamped(*map(write, moments))
        assert read("views.csv", content, "timezone=America/New_York").days == days
    assert read("views.csv", stamped("2026-03-01T23:30:00-05:00")).days == ["2026-03-02"]


def test_clock_times_that_are_skipped_or_repeated_read_alike_in_any_spelling(read):
    iso = ["2026-03-08 02:30:00", "2026-11-01 01:30:00"]
    content = stamped(*iso, *(text.replace("-", "/") for text in iso))
    moments = read("views.csv", content, "timezone=America/New_York")["timestamp"]
    assert [m.timestamp() for m in moments[:2]] == [m.timestamp() for m in moments[2:]]


def test_what_is_no_moment_is_rejected(read):
    texts = ["2026-02-30", "2026-03-01 25:00:00", "2026-03-01 10:00:00 IST", "1.77355E+09", "0"]
    texts += ["infinity", "12", "0026-03-01", "1773549", "10:30"]
    assert read("views.csv", stamped(*texts)).rows == []


@pytest.mark.parametrize(
    "dates",
    [["01/02/2026", "03/04/2026"], ["13/02/2026", "02/13/2026"], ["14/03/26"], ["01-02-2026"]],
)
def test_an_open_order_of_day_and_month_is_refused(refusal, dates):
    assert "date_format" in refusal("views.csv", stamped(*dates))


def test_one_late_row_settles_the_order(read):
    early = ["01/02/2026"] * 30_000
    assert read("views.csv", stamped(*early, "13/02/2026")).days[0] == "2026-02-01"
    assert read("views.csv", stamped(early[0], "02/13/2026")).days[0] == "2026-01-02"
    assert read("views.csv", stamped("03/03/2026")).days == ["2026-03-03"]


@pytest.mark.parametrize(
    ("date_format", "written"),
    [("%d/%m/%Y", "01/02/2026"), ("%m/%d/%Y", "2/1/2026 11:59 PM"), ("DD/MM/YY", "01/02/26"),
     ("%y/%m/%d", "26/02/01 10:00"), ("%Y-%d-%m", "2026-01-02"), ("%d%m%Y", "01022026"),
     ("%d/%m/%Y %H:%M:%S", "01/02/2026"), ("%m/%d/%Y", "2026-02-01"), ("%m/%d/%Y", "01.02.2026"),
     ("%m.%d.%Y", "02.01.2026")],
)  # fmt: skip
def test_date_format_settles_the_order(read, date_format, written):
    assert read("views.csv", stamped(written), f"date_format={date_format}").days == ["2026-02-01"]


def test_a_date_against_date_format_is_rejected_not_swapped(read):
    assert read("views.csv", stamped("02/13/2026"), "date_format=%d/%m/%Y").rejected_lines == [2]


def test_date_and_time_in_two_columns(read):
    result = read("views.csv", "Date,Time,job_id\n2026-03-01,23:59:58,a\n")
    assert result["timestamp"] == [dt.datetime(2026, 3, 1, 23, 59, 58, tzinfo=dt.UTC)]
