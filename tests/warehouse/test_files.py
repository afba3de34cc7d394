"""Which files are loaded, and what a file does to those before it."""

import gzip
import os
import shutil
from datetime import date

import pytest

from clicklens.errors import ClicklensError
from clicklens.warehouse import ingest
from clicklens.warehouse.loading import arrivals

NO_IDS = "timestamp,job_id"


def test_the_same_file_again_renamed_or_gzipped_changes_nothing(board):
    path = board.drop("views.csv", "@1T10:00:00,a", "@1T10:00:00,a", header=NO_IDS)
    assert board.statuses() == {"views.csv": "loaded"}
    parts = board.warehouse.catalog.parts()
    path.with_name("old.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    shutil.copy(path, path.with_name("views (1).csv"))
    os.utime(path)
    assert board.statuses() == {
        "old.csv.gz": "alias",
        "views (1).csv": "alias",
        "views.csv": "unchanged",
    }
    assert board.warehouse.catalog.parts() == parts
    assert board.job_days() == [(1, "a", 2, 0)]  # identical rows without an id are two views


def test_a_note_that_many_files_share_is_given_once(board):
    for day in range(1, 6):
        board.drop(f"counts-{day}.csv", f"@{day},a,5,1", "Total,,5,1")
    [warning] = ingest(board.context).warnings
    assert "counts-3.csv and 2 more: Skipped 1 row" in warning


def test_an_unchanged_file_is_not_opened_and_nothing_is_written(board, monkeypatch):
    board.drop("counts.csv", "@1,a,5,1")
    board.drop("nonsense.csv", "1,2", header="this,that")
    assert len(board.ingest()["newly_refused"]) == 1
    written = {path: path.stat().st_mtime_ns for path in board.workspace.root.rglob("*")}
    monkeypatch.delattr(arrivals, "decompressed")
    summary = board.ingest()
    assert (summary["days"], len(summary["refused"]), summary["newly_refused"]) == ([], 1, [])
    assert {path: path.stat().st_mtime_ns for path in board.workspace.root.rglob("*")} == written


def test_equal_bytes_are_two_files_where_their_names_mean_two_things(board):
    for name in ("views.csv", "clicks.csv", "views_copy.csv"):
        board.drop(name, "@1T10:00:00,a,v1")
    for day, title in ((1, "Cook"), (2, "Chef"), (3, "Cook")):
        board.drop(f"jobs-2026-03-0{day}.csv", f"a,{title}")
    statuses = board.statuses()
    assert statuses.pop("views_copy.csv") == "alias"
    assert set(statuses.values()) == {"loaded"}
    assert board.job_days() == [(1, "a", 1, 1)]
    assert board.sql("select title, text_date from jobs") == [("Cook", date(2026, 3, 3))]


def test_a_corrected_copy_replaces_its_own_days_and_the_first_copy_can_come_back(board):
    first = ("@1T10:00:00,a", "@2T10:00:00,a", "@2T11:00:00,typo", "soon,a")
    path = board.drop("views.csv", *first, header=NO_IDS)
    board.ingest()
    modified = path.stat().st_mtime_ns
    board.drop("views.csv", "@2T10:00:00,a", "@2T11:00:00,b", "@3T09:00:00,b", header=NO_IDS)
    os.utime(path, ns=(modified, modified))
    assert board.ingest()["days"] == ["2026-03-02", "2026-03-03"]
    assert board.job_days() == [(1, "a", 1, 0), (2, "a", 1, 0), (2, "b", 1, 0), (3, "b", 1, 0)]

    board.drop("views.csv", *first, header=NO_IDS)
    board.ingest()
    assert board.job_days() == [(1, "a", 1, 0), (2, "a", 1, 0), (2, "typo", 1, 0), (3, "b", 1, 0)]
    assert board.sql("from rejects")[0][:2] == ("logs/views.csv", 5)
    assert board.sql("select count(*) from rejects") == [(1,)]


def test_a_log_that_is_finished_and_compressed_replaces_its_beginning(board):
    path = board.drop("views.csv", "@1T10:00:00,a", "2026-03-", header=NO_IDS)
    board.ingest()
    whole = path.read_bytes().rstrip() + b"01T11:00:00,a\n"
    path.unlink()
    path.with_name("views.csv.gz").write_bytes(gzip.compress(whole))
    board.ingest()
    assert board.job_days() == [(1, "a", 2, 0)]
    assert board.sql("from rejects") == []


def test_files_overwritten_each_night_or_removed_keep_their_earlier_rows(board):
    board.drop("views.csv", "@1T10:00:00,a,v1", "@1T11:00:00,a,v2")
    board.drop("clicks.csv", "@1T10:00:05,a,v1")
    board.drop("jobs.csv", "a,Cook")
    counts = board.drop("counts.csv", "@1,c,9,1")
    board.ingest()
    counts.unlink()
    board.drop("views.csv", "@2T10:00:00,b,v3")
    board.drop("clicks.csv", "@1T11:00:09,a,v2", "@2T10:00:05,b,v3")  # with a straggler
    board.drop("jobs.csv", "b,Nurse")
    board.ingest()
    assert board.job_days() == [(1, "a", 2, 2), (1, "c", 9, 1), (2, "b", 1, 1)]
    assert board.sql("select job_id, title from jobs order by 1") == [("a", "Cook"), ("b", "Nurse")]


def test_rotation_within_a_day_loses_nothing(board):
    live, rotated = board.workspace.logs / "views.csv", board.workspace.logs / "views.1.csv"
    for hour in (10, 11, 12):
        if live.exists():
            live.replace(rotated)
        # Each file begins in the second in which the one before it ends.
        board.drop("views.csv", f"@1T{hour}:00:00,a", f"@1T{hour + 1}:00:00,a", header=NO_IDS)
        board.ingest()
    assert board.job_days() == [(1, "a", 6, 0)]


def test_a_longer_copy_replaces_a_file_whose_backup_is_still_there(board):
    path = board.drop("views.csv", "@1T10:00:00,a", header=NO_IDS)
    shutil.copy(path, path.with_name("views_backup.csv"))
    board.ingest()
    board.drop("views.csv", "@1T10:00:00,a", "@1T11:00:00,a", header=NO_IDS)
    board.ingest()
    assert board.job_days() == [(1, "a", 2, 0)]


def test_a_loaded_correction_that_is_moved_over_the_original_replaces_it(board):
    original = board.drop("views.csv", "@1T10:00:00,a", header=NO_IDS)
    correction = board.drop("views_fixed.csv", "@1T10:00:00,a", "@1T11:00:00,b", header=NO_IDS)
    board.ingest()
    correction.replace(original)
    board.ingest()
    assert board.job_days() == [(1, "a", 1, 0), (1, "b", 1, 0)]


def test_a_truncated_gz_changes_nothing_and_loads_once_it_is_whole(board):
    board.drop("counts_good.csv", "@1,a,5,1")
    whole = gzip.compress(b"date,job_id,views,clicks\n2026-03-02,a,7,2\n")
    path = board.workspace.logs / "counts.csv.gz"
    path.write_bytes(whole[:-6])
    result = board.command("ingest", status=1)
    assert "counts.csv.gz" in result.stderr
    assert board.job_days() == [(1, "a", 5, 1)]
    path.write_bytes(whole)
    assert board.document("ingest")["days"] == ["2026-03-02"]
    path.write_bytes(whole[:-6])
    assert len(board.document("ingest", status=1)["newly_refused"]) == 1
    assert board.job_days() == [(1, "a", 5, 1), (2, "a", 7, 2)]


def test_the_first_ingest_fixes_the_time_zone(make_board):
    utc, new_york = make_board(), make_board("timezone=America/New_York")
    # Clocks go forward on 8 March: midnight is at 05:00 UTC before, and at 04:00 UTC after.
    path = new_york.drop("views.csv", "@8T04:30:00Z,a,v1", "@9T04:30:00Z,a,v2")
    new_york.ingest()
    assert utc.job_days() == [(7, "a", 1, 0), (9, "a", 1, 0)]
    with pytest.raises(ClicklensError, match="timezone: America/New_York"):
        utc.ingest()
    hidden = path.rename(path.with_name(".views.csv"))
    with pytest.raises(ClicklensError, match=r"views\.csv could not be read again"):
        utc.ingest(reload=True)
    hidden.rename(path)
    utc.ingest(reload=True)
    assert (utc.warehouse.timezone, utc.job_days()) == ("UTC", [(8, "a", 1, 0), (9, "a", 1, 0)])


def test_every_row_is_accounted_for_and_rejects_can_be_queried(board):
    header = "timestamp,job_id,view_id,position,user_agent"
    good = ["@1T10:00:00,007,v1,1,Firefox", "@1T10:00:01,7,v2,2,Firefox"]
    others = ["at noon,7,v3,1,Firefox", "@1T10:00:03,7,v4,1,Googlebot/2.1"]
    board.drop("views_1.csv", *good, good[0], *others, header=header)
    board.drop("views_2.csv", good[1], "@1T10:00:04,7,v5,1,Firefox", header=header)
    names = ("read", "loaded", "duplicate", "filtered", "rejected")
    accounts = [[file[name] for name in names] for file in board.ingest()["files"]]
    assert accounts == [[5, 2, 1, 1, 1], [2, 1, 1, 0, 0]]
    assert board.job_days() == [(1, "007", 1, 0), (1, "7", 2, 0)]
    assert board.sql("select count(*) from views") == [(3,)]
    [(file, line, reason, text)] = board.sql("from rejects")
    assert (file, line) == ("logs/views_1.csv", 5)
    assert "timestamp" in reason
    assert "at noon" in text


def test_awkward_characters_in_paths_and_a_moved_workspace(make_board):
    board = make_board(name="it's a [work]space*/day=1")
    board.drop("o'clock [1]/counts ?.csv", "@1,a,5,1", "@2,a,6,1")
    board.drop("jobs.csv", "a,'); drop table jobs; --")
    board.ingest()
    assert board.document("sql", "select title from jobs") == [{"title": "'); drop table jobs; --"}]

    moved = make_board(name="moved")
    board.workspace.root.rename(moved.workspace.root)
    assert set(moved.statuses().values()) == {"unchanged"}
    assert moved.job_days() == [(1, "a", 5, 1), (2, "a", 6, 1)]


def test_the_workspaces_own_files_are_never_taken_for_logs(board):
    board.drop("counts.csv", "@1,a,5,1")
    (board.workspace.logs / "loop").symlink_to(board.workspace.logs)
    board.ingest()
    assert board.statuses(path=board.workspace.root) == {"counts.csv": "unchanged"}


def test_an_empty_folder_and_a_wrong_path_get_a_message(board):
    board.workspace.root.mkdir()
    assert "no log files" in board.command("ingest").stdout
    assert "nowhere" in board.command("ingest", "--logs", "nowhere", status=1).stderr
    assert board.warehouse.days() == []
