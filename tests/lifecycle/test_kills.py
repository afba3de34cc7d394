"""Kill a promotion, a rollback and a refresh with real signals, as they change files."""

import shutil
import signal
import subprocess
import sys

import pytest

from clicklens import load_ranker
from tests.simulated_board import PlainBoard
from tests.store import mortal


def kill(start, root, stage, point):
    """A copy of the board, after that stage has run on it until the point."""
    board = PlainBoard(start.logs, shutil.copytree(start.root, root))
    command = [sys.executable, mortal.__file__, str(root), stage, str(point)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert -ended.returncode in (0, signal.SIGKILL, signal.SIGXFSZ), ended.stderr
    return board, ended


def check_recovery(board, stage):
    """Old or new state remains, and a repeat has the effect of one clean command."""
    first, second, third = (board.night(day).model for day in (1, 2, 3))
    wanted, words = (first, ["promote", first]) if stage == "promote" else (second, ["rollback"])
    assert board.live() in (third, wanted)
    assert load_ranker(board.root).version == board.live()
    assert board.published() in ((third, 3), (wanted, 3))
    # Once a rollback is recorded as finished, another is a second rollback.
    if stage == "promote" or board.live() == third or board.state().is_rollback_unfinished:
        board.command("models", *words)
    assert board.live() == wanted
    assert board.published() == (wanted, 3)
    assert board.command("artifacts", "verify")["damage"] == []


@pytest.mark.parametrize("stage", ["promote", "rollback"])
def test_a_kill_just_after_the_record_has_changed(three_plain_nights, tmp_path, stage):
    board, _ = kill(three_plain_nights, tmp_path / "workspace", stage, ".latest.parquet")
    assert board.published()[0] != board.live()
    assert "latest.parquet is missing, damaged or out of date" in board.attention()["scores"]
    check_recovery(board, stage)


@pytest.mark.parametrize(
    "point",
    [
        ".registry.json",
        *(pytest.param(one, marks=pytest.mark.slow) for one in (".catalog", "ranker-", ".latest")),
    ],
)
def test_a_killed_refresh_leaves_a_whole_ranker(running_board, tmp_path, point):
    def ads(board):
        return set(load_ranker(board.root).rank("zookeeper").job_id)

    running_board.write("jobs-2026-03-04-a.csv", "job_id,title", "a,Zookeeper").command("refresh")
    running_board.write("jobs-2026-03-04-b.csv", "job_id,title", "b,Zookeeper")

    board, ended = kill(running_board, tmp_path / "killed", "refresh", point)

    assert ended.returncode
    assert ads(board) == ({"a", "b"} if point == ".latest" else {"a"})
    assert board.command("artifacts", "verify")["damage"] == []
    board.command("refresh")
    assert ads(board) == {"a", "b"} and "latest.parquet" not in str(board.attention())
    assert len(list(board.workspace.artifacts.glob("ranker/*/overlay.bin"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["promote", "rollback"])
def test_a_kill_at_any_point(three_plain_nights, tmp_path, stage):
    points = int(kill(three_plain_nights, tmp_path / "count", stage, 0)[1].stdout)
    # An odd step, so that kills and torn writes take turns. The first is a kill: so near the end
    # no write is left to tear, and the command would finish.
    for point in range(points - points % 2, 0, -(points // 8 | 1)):
        board, ended = kill(three_plain_nights, tmp_path / str(point), stage, point)
        assert ended.returncode
        check_recovery(board, stage)
