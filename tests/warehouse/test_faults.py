"""Each fault leaves the old state or the new one, says what happened, and a rerun mends it."""

import functools
import json
import os
import resource
import shutil
import subprocess
import sys

import duckdb
import pytest

from clicklens.errors import ClicklensError
from clicklens.warehouse.loading import parsing

pytestmark = pytest.mark.system

OLD = [(1, "a", 1, 1)]
NEW = [*OLD, (2, "b", 2, 0)]


@pytest.fixture
def board(board):
    """One day is loaded, and the next is waiting."""
    board.drop("views_1.csv", "@1T10:00:00,a,v1")
    board.drop("clicks_1.csv", "@1T10:00:05,a,v1")
    board.drop("jobs_1.csv", "a,Cook")
    board.ingest()
    board.drop("views_2.csv", "@2T10:00:00,b,v2", "@2T11:00:00,b,v3")
    return board


def start_ingest(board, *, before=(), **options):
    """-B, because a limit on file sizes would leave torn bytecode behind."""
    command = [sys.executable, "-Bm", "clicklens", "ingest", "--workspace", board.workspace.root]
    return subprocess.Popen([*before, *command], stdout=-1, stderr=-1, text=True, **options)


def assert_fails_cleanly(board, process, cause):
    _, errors = process.communicate()
    assert process.returncode == 1
    assert cause in errors
    assert "Nothing was lost" in errors
    assert "Traceback" not in errors
    assert board.job_days() == OLD


@pytest.mark.parametrize("room", [100, 3000], ids=["in a part", "in the catalog"])
def test_a_disk_that_takes_no_more(board, room):
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    assert_fails_cleanly(board, start_ingest(board, preexec_fn=limit), "File too large")
    board.ingest()
    assert board.job_days() == NEW


def test_a_read_only_warehouse(board):
    as_mortal = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_mortal and not shutil.which("setpriv"):
        pytest.skip("root may write anywhere, and there is no setpriv to give that up")
    board.workspace.warehouse.chmod(0o555)
    assert_fails_cleanly(board, start_ingest(board, before=as_mortal), "Permission denied")
    board.workspace.warehouse.chmod(0o755)
    board.ingest()
    assert board.job_days() == NEW


def test_a_log_that_grows_while_it_is_read_waits_for_the_next_ingest(board, monkeypatch):
    path, read_log = board.drop("views_2.csv", "@2T10:00:00,b,v2"), parsing.read_log

    def read_as_it_grows(*arguments):
        with path.open("a") as file:
            file.write("2026-03-02T11:00:00,b,v3\n")
        return read_log(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(parsing, "read_log", read_as_it_grows)
        assert "views_2.csv is still being written" in board.command("ingest").stderr
    assert board.job_days() == OLD
    board.ingest()
    assert board.job_days() == NEW


def test_a_second_command_waits_and_then_sees_the_first_ones_work(board):
    with board.workspace.lock():
        second = start_ingest(board)
        assert "Waiting for another" in second.stderr.readline()
        board.ingest()
    assert "4 unchanged" in second.communicate()[0]
    assert board.job_days() == NEW


def test_damaged_parts_are_found_never_trained_on_and_mended_by_reload(board):
    parts = board.warehouse.catalog.parts()
    for part in parts:
        path = board.workspace.warehouse / part.file
        content = bytearray(path.read_bytes())
        content[30] ^= 1
        path.write_bytes(content)
    assert len(board.document("artifacts", "verify", status=1)["damage"]) == len(parts) == 6
    [day] = board.warehouse.days()
    with pytest.raises(ClicklensError, match="--reload"), board.warehouse.window(day, 28):
        pass
    (board.workspace.warehouse / board.warehouse.catalog.days[day].exposures.file).unlink()
    assert "missing or damaged" in board.command("sql", "from job_days", status=1).stderr

    jobs = board.workspace.logs / "jobs_1.csv"
    hidden = jobs.rename(jobs.with_name(".jobs"))
    assert "damaged" in board.command("ingest", "--reload", status=1).stderr
    hidden.rename(jobs)
    board.command("ingest", "--reload")
    board.command("artifacts", "verify")
    assert (board.job_days(), board.sql("select title from jobs")) == (NEW, [("Cook",)])


def test_a_newer_damaged_or_lost_catalog_is_refused_and_no_part_is_touched(board):
    board.ingest()
    catalog, parts = board.workspace.catalog, sorted(board.workspace.warehouse.rglob("*.parquet"))
    catalog.write_text(json.dumps({"format_version": 4, "anything": "else"}))
    for command in (["ingest"], ["sql", "from jobs"], ["artifacts", "prune", "--yes"]):
        assert "Upgrade clicklens" in board.command(*command, status=1).stderr
    catalog.write_text('{"format_version": 1, "sour')
    assert "catalog.json is damaged" in board.command("artifacts", "verify", status=1).stderr
    catalog.unlink()
    assert "catalog.json is missing" in board.command("ingest", status=1).stderr
    assert sorted(board.workspace.warehouse.rglob("*.parquet")) == parts


@pytest.mark.slow
def test_logs_larger_than_the_memory_limit_spill(make_board):
    board = make_board("memory_limit=250MB")
    tables = {
        "jobs": """select range as job_id, 'Cook' as title, repeat(md5(range::varchar), 250)
            as description from range(50_000)""",
        "views": """select '2026-03-01 10:00:00' as timestamp, range % 50_000 as job_id,
            md5(range::varchar) as view_id, 'q' || range % 997 as query from range(3_000_000)""",
    }
    board.workspace.logs.mkdir(parents=True)
    for kind, rows in tables.items():
        duckdb.sql(rows).write_csv(str(board.workspace.logs / f"{kind}.csv"))
    with board.workspace.lock():
        assert board.ingest()["totals"]["views"] == 3_000_000
    assert board.sql("select sum(length(description)) from stored.texts") == [(400_000_000,)]
    assert list(board.workspace.scratch.iterdir()) == []
