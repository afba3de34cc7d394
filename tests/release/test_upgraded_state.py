"""The state of a released workspace, read as it is and then stored in today's format."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from clicklens import load_ranker
from clicklens.context import Context
from clicklens.lifecycle.publishing import by_hand
from clicklens.lifecycle.publishing.history import recent_history
from clicklens.lifecycle.state.storage import read_state
from clicklens.report.index import front_page
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace
from tests.board import Board
from tests.store.mortal import killed_after


@pytest.fixture(params=["format-1", "format-2"])
def old(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    return Board(Context.load(Workspace(tmp_path / "workspace"), Overrides()))


def add_a_past(board):
    """Add a rollback, a released day, alerts, a failure and a trial, in the old formats."""
    root = board.workspace.root
    registry = json.loads((root / "registry.json").read_text())
    [first] = registry["entries"]
    registry["entries"] += [
        first | {"action": "released", "model": None, "day": "2026-03-13", "reason": "It counts."},
        first | {"model": "undone", "reason": "By hand."},
        first | {"action": "rolled back", "reason": "From undone."},
    ]
    (root / "registry.json").write_text(json.dumps(registry))

    night = json.loads((root / "nights/2026-03-14.json").read_text())
    untrained = night | dict.fromkeys(("decision", "model", "scores", "monitoring", "live"))
    fatal = {"kind": "job ids", "message": "The ids do not join."}
    nights = {
        "14": night | {"alerts": [{"kind": "volume", "message": "Few views."}]},
        "13": untrained
        | {"outcome": "failed", "reason": f"No. {fatal['message']}", "alerts": [fatal]},
        "12": untrained | {"outcome": "scored", "reason": "A trial.", "is_trial": True},
    }
    for day, document in nights.items():
        document |= {"day": f"2026-03-{day}"}
        (root / f"nights/2026-03-{day}.json").write_text(json.dumps(document))
    return first["model"]


def files(board):
    """All but the warehouse's cache, which it fills only where it can."""
    paths = {*board.workspace.root.rglob("*")} - {*board.workspace.cache.rglob("*")}
    return {path: path.stat().st_mtime_ns for path in paths}


def measures(board):
    state = read_state(board.workspace)
    return recent_history(board.context, state, state.published.day)


def test_it_opens_whole_and_nothing_is_written(old):
    model, before = add_a_past(old), files(old)

    status, state = old.document("status"), read_state(old.workspace)

    assert (status["live_model"], status["scores_model"]) == (model, model)
    assert (status["is_held"], status["rolled_back_from"]) == (True, "undone")
    assert status["scores_day"] == "2026-03-14"
    assert status["scores_jobs"] == pq.read_metadata(old.workspace.latest_scores).num_rows
    attention = [one["text"] for one in status["attention"]]
    assert "2026-03-14: Few views." in attention
    assert [text for text in attention if "do not join" in text] == ["No. The ids do not join."]
    assert not any("latest.parquet" in text for text in attention)
    history = old.document("models", "list")["history"]
    assert [one["reason"] for one in history[1:]] == ["It counts.", "By hand.", "From undone."]
    assert [day.day for day in (*state.released_days(), *state.trials)] == [13, 12]
    assert len(measures(old)) == pq.read_metadata(old.workspace.monitoring).num_rows > 0
    assert front_page(old.context).sections[0].blocks[0].text.count(f"({model}) is live")
    assert load_ranker(old.workspace.root).version == model
    assert files(old) == before


@pytest.mark.parametrize("renames", [0, 1, 2, -1])
def test_the_first_change_stores_all_of_it_even_after_a_kill(old, renames):
    add_a_past(old)
    before, history = read_state(old.workspace), measures(old)
    shutil.rmtree(old.workspace.artifacts / "monitoring")  # as upkeep would have

    with killed_after(renames):
        by_hand.release(old.context)
    old.command("models", "release")

    after = read_state(old.workspace)
    assert after.having(decisions=after.decisions[:-1]) == before
    assert (before.is_promotion_paused, after.is_promotion_paused) == (True, False)
    assert measures(old) == history
    assert not (old.workspace.root / "nights").exists()
    # Earlier releases refuse a registry.json whose format is above 1.
    assert json.loads((old.workspace.root / "registry.json").read_text())["format_version"] == 3


def test_a_lost_scores_file_is_written_again(old):
    before = pq.read_table(old.workspace.latest_scores).to_pandas()
    old.workspace.latest_scores.unlink()

    old.command("models", "publish")

    after = pq.read_table(old.workspace.latest_scores).to_pandas()
    assert list(after.adjusted_ctr) == pytest.approx(list(before.adjusted_ctr))


def test_a_rollback_that_was_killed_is_finished_and_not_repeated(old):
    model = add_a_past(old)
    (old.workspace.root / ".rollback").write_text("4\n")

    assert old.document("models", "rollback") == {"live_model": model, "is_held": True}
    assert "before this one" in old.document("models", "rollback", status=1)["error"]
