"""Kill `unload` and `forget` at their file operations. Running them again must finish the work."""

import shutil
import signal
import subprocess
import sys

import pytest

from clicklens.lifecycle.upkeep.verification import verify
from tests.board import Board
from tests.store import mortal
from tests.warehouse.test_erasing import HEADER, holders

SHARES = 12


def start(root, stage, point):
    command = [sys.executable, mortal.__file__, str(root), stage, str(point)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def contents(board):
    relations = ("job_days", "views", "clicks", "rejects")
    return [board.sql(f"from {name} order by all") for name in relations]


@pytest.fixture(scope="module", params=["unload", "forget"])
def trial(request, tmp_path_factory):
    """A stage, a workspace before it, its contents before and after, and the number of points."""
    before, after = (Board(mortal.context_of(tmp_path_factory.mktemp("start"))) for _ in range(2))
    for job in "ab":
        before.drop(
            "views-staging.csv", f"@1T10:00:00,{job},v1,ann.lee", "no,a,v,ann.lee", header=HEADER
        )
        before.drop("clicks.csv", "@1T10:00:05,a,v1,ann.lee", header=HEADER)
        before.ingest()
    shutil.copytree(before.workspace.root, after.workspace.root, dirs_exist_ok=True)
    points = int(start(after.workspace.root, request.param, 0).stdout)
    return request.param, before.workspace.root, contents(before), contents(after), points


@pytest.mark.slow
@pytest.mark.parametrize("share", range(1, SHARES + 1))
def test_a_kill_leaves_the_old_state_or_the_new(trial, tmp_path, share):
    stage, root, old, new, points = trial
    board = Board(mortal.context_of(shutil.copytree(root, tmp_path / "workspace")))
    killed = start(board.workspace.root, stage, max(points * share // SHARES - 1, 1))
    assert -killed.returncode in (signal.SIGKILL, signal.SIGXFSZ), killed.stderr
    assert old != new
    assert contents(board) in (old, new)
    assert verify(board.context).damage == []
    with board.workspace.lock():
        mortal.STAGES[stage](board.context)
    assert contents(board) == new
    assert stage == "unload" or holders(board, "ann.lee") == []
