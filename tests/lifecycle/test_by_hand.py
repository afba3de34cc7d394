import subprocess
import sys

import pytest

pytestmark = pytest.mark.system


def test_a_rollback_rescores_at_once_and_holds_until_released(running_board):
    board = running_board
    second, third = board.night(2).model, board.night(3).model
    assert board.live() == third

    assert board.command("models", "rollback") == {"live_model": second, "is_held": True}
    assert board.published() == (second, 3)

    assert board.deliver(4).run().decision.action == "withheld"
    assert board.published() == (second, 4)
    assert board.command("status")["is_held"]

    board.command("models", "release")
    fourth = board.run().model
    assert board.published() == (fourth, 4)

    history = board.command("models", "list")["history"]
    assert [(entry["action"], entry["live_model"]) for entry in history[2:]] == [
        ("promoted", third),
        ("rolled back", second),
        ("withheld", second),
        ("released", second),
        ("promoted", fourth),
    ]


def test_a_refused_model_can_be_promoted_by_hand(running_board):
    live = running_board.deliver(4).live()
    night = running_board.run("gate.min_gain=0.99")
    assert night.decision.action == "refused"
    assert running_board.published() == (live, 4)

    running_board.command("models", "promote", night.model)

    assert running_board.published() == (night.model, 4)


def test_what_cannot_be_done_changes_nothing(running_board):
    board = running_board
    assert "no model nonesuch" in board.command("models", "promote", "nonesuch", status=1)["error"]
    board.command("models", "release", "--day", "2026-03-02", status=1)
    board.command("models", "rollback")
    board.command("models", "rollback")

    assert "before this one" in board.command("models", "rollback", status=1)["error"]
    assert board.live() == board.night(1).model


def test_these_commands_never_import_prefect(running_board):
    script = """
import sys
from clicklens.cli.app import app
for words in (["status"], ["models", "list"], ["models", "rollback"], ["models", "release"]):
    assert not app([*words, "--workspace", sys.argv[1]], standalone_mode=False)
assert "prefect" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, running_board.root], check=True)

    assert running_board.live() == running_board.night(2).model
