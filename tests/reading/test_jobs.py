import json

import pandas as pd
import pytest

from clicklens.reading import jobs_from_frame, read_jobs
from clicklens.settings.loading import load_settings


def test_each_job_keeps_its_latest_row(write):
    rows = "b,New,2026-03-02\na,First,\nb,Old,2026-03-01\na,Last,\n"
    jobs = read_jobs(write("any.csv", f"job_id,title,updated_at\n{rows}"), load_settings())
    assert jobs.rows.select(["job_id", "title"]).to_pydict() == {
        "job_id": ["b", "a"],
        "title": ["New", "Last"],
    }
    assert (jobs.report.read, jobs.report.loaded, jobs.report.duplicate) == (4, 2, 2)


@pytest.mark.parametrize(
    ("named", "location"), [("Ort", "Köln"), ("Region", "NRW"), ("City", "HQ"), ("none", None)]
)
def test_salary_and_location_can_be_named_in_a_file_and_in_a_frame(write, named, location):
    path = write("any.csv", "job_id,title,Gehalt,location,Ort,Region\n1,Koch,30k,HQ,Köln,NRW\n")
    settings = load_settings(assignments=["columns.salary=Gehalt", f"columns.location={named}"])
    [job] = read_jobs(path, settings).rows.to_pylist(maps_as_pydicts="strict")
    [same] = jobs_from_frame(
        pd.read_csv(path), ["salary", "location", "state"], settings
    ).to_pylist()
    for one in (job | job["extras"], same):
        assert (one["salary"], one.get("location"), one["state"]) == ("30k", location, "NRW")


def test_the_searchers_location_and_device_can_be_named(write, read_file):
    path = write("views.csv", "timestamp,job_id,Wo,Gerät,geo_city\n2026-03-01,1,Köln,Handy,Bonn\n")
    [view] = read_file(path, "columns.location=Wo", "columns.device=Gerät").rows
    assert dict(view["context"]) == {"device": "Handy", "location": "Köln"}


def test_reversed_columns_give_the_same_jobs(sample, tmp_path):
    frame = pd.read_csv(sample / "logs" / "jobs.csv")
    frame = frame.assign(**{"Work Type": "Full time", "seats": ["", 2] * 30})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    jobs = read_jobs(tmp_path / "a.csv", load_settings()).rows
    assert jobs["extras"][1].as_py() == [("seats", "2"), ("work_type", "Full time")]
    assert read_jobs(tmp_path / "b.csv", load_settings()).rows.equals(jobs)


def test_nyc_jobs(shared_data, duckdb_only):
    settings = load_settings(
        assignments=["columns.title=Business Title", "columns.employer=Agency"]
    )
    path = shared_data / "nyc-jobs" / "nyc-jobs.csv.gz"
    jobs = read_jobs(path, settings)
    assert (jobs.report.read, jobs.rows.num_rows, jobs.rows["employer"].null_count) == (
        3028,
        1691,
        0,
    )
    assert set(jobs.rows["job_id"].to_pylist()) == set(pd.read_csv(path, dtype=str)["Job ID"])


def test_drafts_without_an_id_each_stay(write):
    jobs = read_jobs(write("a.csv", "job_id,title\n,Cook\n7,Baker\n,Cook\n"), load_settings())
    assert jobs.rows["job_id"].to_pylist() == [None, "7", None]
    drafts = read_jobs(write("b.csv", "title\nCook\nBaker\n"), load_settings())
    assert drafts.rows["title"].to_pylist() == ["Cook", "Baker"]
    assert "`columns.job_id`" in drafts.report.notes[0]


@pytest.mark.parametrize(
    ("name", "seen"), [("jobs.csv", "2026-03-02"), ("jobs-2026-03-20.csv", "2026-03-20")]
)
def test_a_job_closes_at_the_earliest_of_its_dates_or_by_its_status(read, name, seen):
    rows = ["01,2026-03-09,Filled", "01,,Filled", "02,,open"]
    content = "job_id,title,valid_through,posted_at,filled_on,Status\n"
    content += "".join(f"a,Cook,2026-05-01,2026-03-{row}\n" for row in rows)
    assert list(map(str, read(name, content)["closed_at"])) == ["2026-03-09", seen, "2026-05-01"]
    assert read(name, content, "columns.closed_at=none")["closed_at"][2] is None


GREENHOUSE = {
    "id": 7,
    "internal_job_id": 1,
    "title": "Cook",
    "first_published": "2026-03-02T09:00:00-05:00",
    "content": "&lt;p&gt;Soup &amp;amp; bread&lt;/p&gt;",
    "location": {"name": "Reno"},
    "departments": [{"name": "Food"}],
    "pay_input_ranges": [{"min_cents": 4500000, "max_cents": 5500000, "currency_type": "USD"}],
}
LEVER = {
    "id": "7",
    "text": "Cook",
    "createdAt": 1772442900000,
    "descriptionPlain": "Soup",
    "lists": [{"text": "You", "content": "<li>bake</li>"}],
    "categories": {"location": "Reno", "team": "Food", "commitment": "Part time", "level": "Lead"},
    "workplaceType": "hybrid",
    "salaryRange": {"min": 20.5, "max": 20.5, "currency": "USD", "interval": "per-hour-wage"},
}
POSTING = {
    "@type": "JobPosting",
    "identifier": {"value": 7},
    "title": "Cook",
    "datePosted": "2026-03-02",
    "industry": "Food",
    "hiringOrganization": {"name": "Elm"},
    "jobLocation": [{"address": {"addressLocality": "Reno", "addressRegion": "NV"}}],
    "jobLocationType": "TELECOMMUTE",
    "employmentType": ["PART_TIME", "INTERN"],
    "baseSalary": {
        "currency": "USD",
        "value": {"minValue": 45000, "maxValue": 55000.0, "unitText": "YEAR"},
    },
}


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        (GREENHOUSE, {"description": "<p>Soup &amp; bread</p>", "salary": "45000-55000 USD"}),
        (LEVER, {"description": "Soup\nYou\n<li>bake</li>", "salary": "20.5 USD per hour",
                 "remote": "hybrid", "employment_type": "Part time", "seniority": "Lead"}),
        (POSTING, {"employer": "Elm", "state": "NV", "salary": "45000-55000 USD per year",
                   "remote": "remote", "employment_type": "PART_TIME, INTERN"}),
    ],
)  # fmt: skip
def test_a_vendors_jobs_have_our_columns(read, job, expected):
    [row] = read("export.json", json.dumps([job])).rows
    row |= dict(row["extras"], posted_at=str(row["posted_at"]))
    common = {"job_id": "7", "title": "Cook", "posted_at": "2026-03-02", "location": "Reno"}
    assert row.items() >= (common | expected | {"industry": "Food"}).items()


def test_postings_may_give_a_property_as_text_or_as_an_object(read):
    plain = {"identifier": "8", "title": "Baker", "hiringOrganization": "Oak", "baseSalary": 900}
    unpaid = {"identifier": "9", "title": "Aide", "baseSalary": {"currency": "USD"}}
    result = read("export.json", json.dumps([POSTING, plain, unpaid]))
    assert (result["job_id"], result["employer"]) == (["7", "8", "9"], ["Elm", "Oak", None])
    assert [dict(own).get("salary") for own in result["extras"][1:]] == ["900", None]
