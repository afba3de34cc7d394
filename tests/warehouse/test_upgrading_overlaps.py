"""What a release decided by the names of files stays decided, until `ingest --reload`.

Each zip in tests/release/overlapping/ holds a workspace after two ingests by that release. Day 1
was restated in part and day 2 whole. Day 3 has part-0 and part-1, day 4 a mobile and a desktop
file, and day 5 a file that was overwritten. Format 2 has also forgotten ann.lee.
"""

import shutil
import signal
from pathlib import Path

import pytest

from tests.board import Board
from tests.store import mortal
from tests.warehouse.test_kills import start

FOLDER = Path(__file__).parent.parent / "release" / "overlapping"
VIEWS = {1: [35, 8, 4, 7, 2], 2: [35, 8, 14, 16, 2]}


def views(board):
    by_day = "select sum(views) from job_days where job_id <> 'new' group by day order by day"
    return [count for (count,) in board.sql(by_day)]


def unpack(version, folder):
    """With a further file, which has every day of counts built again."""
    shutil.unpack_archive(FOLDER / f"format-{version}.zip", folder)
    board = Board(mortal.context_of(folder / "workspace"))
    board.drop("counts-new.csv", *(f"@{day},new,1,0" for day in range(1, 5)))
    return board


@pytest.mark.parametrize("version", VIEWS)
def test_the_totals_stay_when_the_days_are_built_again(tmp_path, version):
    board = unpack(version, tmp_path)
    assert views(board) == VIEWS[version]
    summary = board.ingest()
    assert (len(summary["days"]), summary["refused"], views(board)) == (4, [], VIEWS[version])
    board.command("artifacts", "verify")


def test_a_reload_applies_todays_rule_and_keeps_a_forgotten_user_out(make_board, tmp_path):
    board = unpack(2, tmp_path)
    held = [file["path"] for file in board.ingest(reload=True)["files"] if file["status"] == "held"]
    assert held == ["logs/counts-b.csv", "logs/counts_mobile.csv", "logs/part-1.csv"]
    declared = make_board("overlap={part-*: add, counts-b.csv: replace, counts_*: add}")
    assert (declared.ingest()["refused"], views(board)) == ([], VIEWS[2])
    assert board.sql("select user_id from views order by 1") == [("bob",), (None,)]


@pytest.mark.slow
@pytest.mark.parametrize("version", VIEWS)
def test_an_upgrade_that_is_killed_can_be_run_again(tmp_path, version):
    points = int(start(unpack(version, tmp_path / "whole").workspace.root, "ingest", 0).stdout)
    for point in range(2, points, max(points // 6, 1)):
        board = unpack(version, tmp_path / str(point))
        killed = start(board.workspace.root, "ingest", point)
        assert -killed.returncode in (signal.SIGKILL, signal.SIGXFSZ), killed.stderr
        assert views(board) == VIEWS[version]
        assert (len(board.ingest()["refused"]), views(board)) == (0, VIEWS[version])
        assert board.sql("select count(*) from job_days where job_id = 'new'") == [(4,)]
