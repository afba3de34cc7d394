import pandas as pd

from clicklens.reading import read_jobs
from clicklens.settings.loading import load_settings


def test_each_job_keeps_its_latest_row(write):
    rows = "b,New,2026-03-02\na,First,\nb,Old,2026-03-01\na,Last,\n"
    jobs = read_jobs(write("any.csv", f"job_id,title,updated_at\n{rows}"), load_settings())
    assert jobs.rows.select(["job_id", "title"]).to_pydict() == {
        "job_id": ["b", "a"],
        "title": ["New", "Last"],
    }
    assert (jobs.report.read, jobs.report.loaded, jobs.report.duplicate) == (4, 2, 2)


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
