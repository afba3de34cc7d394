"""Hive folders as columns, and the files that are passed over."""

from pathlib import Path

import pytest

from clicklens.reading import date_in_name, is_ignored, is_table


@pytest.mark.parametrize(
    "folders",
    ["date=2026-03-01", "dt=20260301/counts", "year=2026/month=3/day=1", "ds=2026-03-01/00"],
)
def test_a_partition_dates_counts(read, folders):
    result = read(f"{folders}/part-0.csv", "job_id,views,clicks\na,100,9\n")
    assert (result.days, result["extras"]) == (["2026-03-01"], [[]])


def test_a_files_own_column_goes_before_its_partition(read):
    result = read("dt=2026-03-05/job_id=b/part.csv", "day,ad_id,views,clicks\n2026-03-01,a,5,1\n")
    assert (result.days, result["job_id"]) == (["2026-03-01"], ["a"])


def test_partitions_are_fields_context_and_the_day_of_a_time(read):
    name = "views/dt=2026-03-01/device=phone/query=d'h%C3%B4tel/part.csv"
    [view] = read(name, "time,job_id\n23:10:00,a\n", "context_columns=[device]").rows
    assert (f"{view['timestamp']:%F %R}", view["query"]) == ("2026-03-01 23:10", "d'hôtel")
    assert view["context"] == [("device", "phone")]


def test_a_partition_dates_a_snapshot_of_jobs(read):
    name = "env=test/exports/jobs/dt=2026-03-01/state=TX/level=__HIVE_DEFAULT_PARTITION__/part.csv"
    [job] = read(name, "job_id,title\na,Cook\n").rows
    assert (str(job["day"]), job["state"], job["extras"]) == ("2026-03-01", "TX", [])
    assert str(date_in_name(Path("dt=2026-03-01/20260302_031500_00012"))) == "2026-03-01"


def test_markers_are_no_tables(write):
    empty = ["init", "SUCCESS", "dt=2026-03-01_$folder$", "part-00003.csv", "views.csv"]
    filled = ["manifest.json", "a-manifest.csv", "a.csv.metadata", "000000_0", "part-00000.csv"]
    paths = [*(write(name, "") for name in empty), *(write(name, "a,b") for name in filled)]
    assert [path.name for path in paths if is_table(path)] == [
        "views.csv",
        "000000_0",
        "part-00000.csv",
    ]


def test_a_pattern_ignores_whole_parts_of_a_path():
    paths = [
        "staging/a.csv",
        "x/staging/y/a.csv",
        "a.old.csv",
        "x/env=dev/a.csv",
        "staging2/a.csv",
        "a.csv",
    ]
    patterns = ["staging/", "*.old.csv", "x/env=d*"]
    assert [path for path in paths if not is_ignored(Path(path), patterns)] == paths[4:]


def test_an_ignored_path_is_neither_loaded_nor_held_against_the_workspace(make_board):
    board = make_board()
    board.drop("counts.csv", "@1,a,5,1")
    board.drop("notes.csv", "nothing,much", header="to,see")
    assert len(board.ingest()["refused"]) == len(board.warehouse.refused_files()) == 1
    board = make_board("ignore=[staging, notes.*]")
    board.drop("staging/counts.csv", "@1,b,9,9")
    assert board.ingest()["refused"] == board.warehouse.refused_files() == []
    assert board.job_days() == [(1, "a", 5, 1)]


def test_a_snapshot_of_jobs_with_running_totals_is_no_day_of_counts(read):
    content = "job_id,title,views,clicks\na,Cook,900,30\n"
    assert read("jobs/dt=2026-03-01/part.csv", content).report.kind == "jobs"
    assert read("stats/dt=2026-03-01/part.csv", content).report.kind == "counts"
