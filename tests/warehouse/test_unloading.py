"""After `unload`, the warehouse equals one that never saw the file."""

import shutil
from datetime import date

import pytest

from clicklens.warehouse import ingest

RELATIONS = ("jobs", "job_days", "views", "clicks", "rejects")
FIRST = {
    "views-1.csv": ["@1T23:59:00,a,v1", "@1T10:00:00,b,v2", "soon,a,v"],
    "clicks-1.csv": ["@1T10:00:05,b,v2"],
    "counts-2.csv": ["@2,a,9,1", "@2,b,9,1"],
    "jobs-2026-03-01.csv": ["a,Cook", "b,Clerk"],
}
MISTAKES = {
    "views-staging.csv": ["@1T10:00:00,b,v2", "@1T11:00:00,x,v9", "@5T11:00:00,x,v8", "bad,x,v"],
    "clicks-staging.csv": ["@2T00:00:05,a,v1"],
    "counts-staging.csv": ["@2,a,9,1", "@2,b,9,1", "@2,x,999,500", "@1,b,5,5"],
    "jobs-2026-03-02.csv": ["a,Test", "x,Test"],
    "views-1.csv": ["@1T12:00:00,x,v9"],  # over a good file
}


def state(board):
    warehouse = board.warehouse
    days = [date(2026, 3, day) for day in range(1, 6)]
    return (
        [board.sql(f"from {name} order by all") for name in RELATIONS],
        [(warehouse.totals(day), warehouse.missing_kinds(day)) for day in days],
        warehouse.snapshot(days[-1], 28),
        warehouse.files(days[0], days[-1]),
    )


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    return {"folder": tmp_path_factory.mktemp("loaded") / "workspace"}


@pytest.fixture
def board(board, loaded):
    if "state" not in loaded:
        for name, rows in FIRST.items():
            board.drop(name, *rows)
        board.ingest()
        loaded["state"] = state(board)
        board.workspace.root.rename(loaded["folder"])
    shutil.copytree(loaded["folder"], board.workspace.root)
    return board


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow if "staging" in n else ()) for n in MISTAKES]
)
def test_it_is_as_if_the_file_had_never_come(board, loaded, name):
    path = board.drop(name, *MISTAKES[name])
    board.ingest()
    assert board.document("unload", path)["rows"] > 0
    assert board.statuses(reload=name == "views-1.csv")[name] == "unloaded"
    assert state(board) == loaded["state"]


def test_it_stays_out_under_any_name_until_its_bytes_change(board):
    assert board.document("unload", "counts-2.csv")["days"] == ["2026-03-02"]
    (board.workspace.logs / "counts-2.csv").rename(board.workspace.logs / "counts-moved.csv")
    assert board.statuses()["counts-moved.csv"] == "unloaded"
    assert board.document("unload", "logs/counts-moved.csv")["rows"] == 0
    board.drop("counts-moved.csv", "@2,a,9,1")
    board.ingest()
    assert board.job_days()[-1] == (2, "a", 9, 1)


def test_a_file_that_is_gone_a_copy_and_an_unknown_one(board, tmp_path):
    copy = (board.workspace.logs / "counts-2.csv").rename(tmp_path / "elsewhere.csv")
    assert board.document("unload", copy)["path"] == "logs/counts-2.csv"
    (board.workspace.logs / "clicks-1.csv").unlink()
    assert board.document("unload", board.workspace.logs / "clicks-1.csv")["rows"] == 1
    assert "not a file that" in board.command("unload", "nothing.csv", status=1).stderr


def test_a_refused_file_is_listed_until_it_is_mended_removed_or_unloaded(board):
    paths = [board.drop(f"counts-{name}.csv", "1", header=name) for name in "abc"]
    board.ingest()
    board.ingest()
    assert [file.path for file in board.warehouse.refused_files()] == [
        f"logs/{p.name}" for p in paths
    ]
    board.drop("counts-a.csv", "@3,a,1,0")
    paths[1].unlink()
    board.command("unload", paths[2])
    paths[2].touch()
    assert (ingest(board.context).refused, board.warehouse.refused_files()) == ([], [])
