"""Kinds, columns, crawlers, the dates of jobs' texts, and the privacy of user ids."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clicklens.reading import date_in_name, is_table, kind_in_name, read_log

EVENT = "timestamp,job_id\n2026-03-01T10:00:00Z,a\n"


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("JobViews_0301.csv", EVENT, "views"),
        ("clicks/2026/03/01.csv", EVENT, "clicks"),
        ("clicks/impressions.csv", EVENT, "views"),
        ("click_log.csv", "timestamp,job_id,clicked\n2026-03-01,a,0\n", "views"),
        ("views.csv", "date,job_id,impressions,clicks\n2026-03-01,a,5,1\n", "counts"),
        ("views.csv", "timestamp,job_id,title\n2026-03-01,a,Cook\n", "views"),
        ("export.csv", "created_at,id,title\n2026-03-01,a,Cook\n", "jobs"),
        ("jobs.csv", "date,job_id,title,views,clicks\n2026-03-01,a,Cook,5,1\n", "jobs"),
    ],
)
def test_the_kind_comes_from_columns_and_then_from_the_name(read, name, content, kind):
    result = read(name, content)
    assert (result.report.kind, result["job_id"]) == (kind, ["a"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("logs/reviews.csv", EVENT, '"applications" in the name'),
        ("views.csv", "date,job_id,views\n2026-03-01,a,50\n", "no column for clicks"),
        ("views.csv", "when,job_id\n2026-03-01,a\n", "columns.timestamp="),
        ("export.csv", "job_id,name\na,Cook\n", "columns.title="),
        ("export.csv", "Nummer;Stelle\na;Koch\n", "'Nummer', 'Stelle'"),
        ("jobs.csv", "job_id,title,Title\na,Cook,Baker\n", "two columns"),
    ],
)
def test_an_unclear_file_is_refused_with_the_remedy(refusal, name, content, cause):
    assert cause in refusal(name, content)


def test_names():
    assert kind_in_name(Path("/srv/clicks/date=2026-03-01/part-0.parquet")) == "clicks"
    assert kind_in_name(Path("/srv/clicks/logs/clicklens.csv")) is None
    assert kind_in_name(Path("/srv/logs/views_and_clicks.csv")) is None
    names = ["jobs-2026-03-01.csv", "jobs20260301.csv.gz", "2026_03_01", "j-20260301093000.csv"]
    assert {date_in_name(Path(name)) for name in names} == {dt.date(2026, 3, 1)}
    assert date_in_name(Path("jobs-20261301.csv")) is None
    names = ["a.CSV", "u.data", ".a.csv", "~$a.xlsx", "a.csv.part", "README.txt", "_SUCCESS"]
    assert [name for name in names if is_table(Path(name))] == ["a.CSV", "u.data"]


def test_a_columns_setting_applies_to_the_files_that_have_its_header(read):
    both = "timestamp,Ref No,job_id\n2026-03-01,ours,theirs\n"
    assert read("views.csv", both, "columns.job_id=ref_no")["job_id"] == ["ours"]
    assert read("views.csv", EVENT, "columns.job_id=ref_no")["job_id"] == ["a"]


def test_a_setting_for_one_kind_overrides_it(read):
    settings = ("columns.job_id=id", "columns_by_kind.views={job_id: ad, view_id: id}")
    content = "timestamp,id,ad\n2026-03-01,1,2\n"
    views = read("views.csv", content, *settings)
    assert (views["job_id"], views["view_id"]) == (["2"], ["1"])
    assert read("clicks.csv", content, *settings)["job_id"] == ["1"]


def test_a_column_that_only_shares_a_fields_name_can_be_left_unread(read):
    content = "timestamp,job_id,position\n" + "2026-03-01,a,Head cook\n" * 20
    assert read("views.csv", content).report.unread == {"position is not a number": 20}
    assert read("views.csv", content, "columns.position=none").report.notes == []


def test_a_column_called_clicks_can_be_named_as_the_flag(read):
    result = read("a.csv", "timestamp,job_id,clicks\n2026-03-01,a,1\n", "columns.clicked=clicks")
    assert result["clicked"] == [True]


def test_crawlers_are_left_out_and_counted(read):
    crawlers = [
        "Mozilla/5.0 (compatible; Googlebot/2.1)",
        "Baiduspider",
        "curl/8.1",
        "HeadlessChrome",
    ]
    people = ["Mozilla/5.0 (Linux; Android 10; CUBOT X30)", "Mozilla/5.0 (iPhone)", ""]
    rows = "".join(f"2026-03-01,a,{agent}\n" for agent in crawlers + people)
    content = f"timestamp,job_id,user_agent\n{rows}1 Mar 2026,a,bingbot\n"
    for name in ("views.csv", "clicks.csv"):
        result = read(name, content)
        assert (result["line"], result.report.filtered) == ([6, 7, 8], 5)
    assert read("views.csv", content, "crawlers=[]").report.filtered == 0
    assert read("views.csv", content, "crawlers=['(iphone)']").report.filtered == 1


def test_the_date_of_a_text(read):
    content = (
        "job_id,title,posted_at,updated_at,closed_at\n"
        "a,A,2026-03-01,2026-03-05T23:00:00-05:00,9999-12-31\n"
        "b,B,2026-03-02,0000-00-00 00:00:00,2026-04-01\n"
        "c,C,,,\n"
    )
    result = read("jobs-2026-03-09.csv", content, "timezone=America/Chicago")
    assert result.days == ["2026-03-05", "2026-03-02", "2026-03-09"]
    assert result["closed_at"] == [None, dt.date(2026, 4, 1), None]
    assert read("jobs.csv", content)["day"][2] is None


def test_texts_stay_text(read):
    titles = [
        "=cmd()",
        "<script>",
        "'); drop",
        "C++ & C#/.NET",
        "Ведущий инженер",
        "看護師",
        "$x ?",
    ]
    rows = "".join(f"{n},{title},x\n" for n, title in enumerate(titles))
    result = read("jobs.csv", f"job_id,title,a'); drop -- $b\n{rows}")
    assert (result["title"], result["extras"][0]) == (titles, [("a_drop_b", "x")])


def test_a_file_of_empty_titles_is_noted(read):
    assert "columns.title" in read("jobs.csv", "job_id,title,name\n1,,Cook\n").report.notes[0]


def test_user_ids_reach_no_report_and_no_message(read, refusal):
    header = "timestamp,job_id,user_id,position\n"
    bad = '2026-03-01,a,1,secret1\nsecret2,a,,1\n2026-03-01,a,secret3\n2026-03-01,a,"secret4,1\n'
    result = read("views.csv", f"Export for secret5\n{header}{bad}2026-03-01,a,secret6,1\n")
    assert (result.report.rejected, result["user_id"]) == (3, ["1", "secret6"])
    assert "secret" not in result.report.model_dump_json() + str([r[1] for r in result.rejects])
    assert "secret" not in refusal("views.csv", header + bad * 5)
    assert "secret" not in refusal("views.csv", "2026-03-01T10:00:00Z,a,secret\n" * 3)
    assert "secret" not in refusal("views.json", '[{"user_id": "secret", "job_id": }]')


def test_cursors_of_one_database_read_at_once_each_in_its_own_zone(read_file, write, database):
    path = write("views.csv", "timestamp,job_id\n" + "2026-03-01T23:30:00Z,a\n" * 3000)
    zones = ["Asia/Tokyo", "America/New_York"] * 3

    def days(zone):
        return set(read_file(path, f"timezone={zone}", connection=database.cursor()).days)

    with ThreadPoolExecutor(3) as pool:
        results = pool.map(days, zones)
    assert list(results) == [{"2026-03-02"}, {"2026-03-01"}] * 3


def test_the_sample_logs_are_clean(read_file, sample, duckdb_only):
    reports = [read_file(path).report for path in sorted((sample / "logs").iterdir())]
    assert [report.kind for report in reports] == ["clicks", "counts", "jobs", "views"]
    assert all(report.loaded and not report.notes for report in reports)


def test_upworthy(read_file, shared_data, duckdb_only):
    counts = read_file(shared_data / "upworthy" / "counts.csv.gz")
    assert (sum(counts["views"]), sum(counts["clicks"])) == (64_125_828, 976_018)
    jobs = read_file(shared_data / "upworthy" / "jobs.csv.gz")
    assert set(jobs["job_id"]) == set(counts["job_id"]) and not jobs.rejects


def test_adwords(database, shared_data, make_context, duckdb_only):
    settings, connection = make_context("columns.job_id=id").settings, database.cursor()
    log = read_log(connection, shared_data / "adwords" / "adwords_daily.csv.gz", settings)
    totals = connection.execute(f"select sum(views), count(distinct job_id) from {log.rows}")
    assert (totals.fetchall(), log.report.capped) == ([(12_683_602, 903)], 16)


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_w3c_log_is_read_in_utc(read, refusal, separator):
    top = "#Version: 1.0\n#Date: 2026-03-02\n#Fields: date time job_id query cs(User-Agent)\n"
    rows = [
        ["2026-03-02", "03:00:00", "a", *rest]
        for rest in (['"night cook"', "-"], ["-", "-"], ["x", "Googlebot"])
    ]
    content = "".join(top + separator.join(row) + "\n" for row in rows)
    result = read("views.log", content, "timezone=America/Denver")
    assert (result["query"], result["line"]) == (["night cook", None], [4, 8])
    assert (result.days, result.report.filtered) == (["2026-03-01"] * 2, 1)
    assert "line 13 is a second header" in refusal("views.log", content + "#Fields: date time\n")
