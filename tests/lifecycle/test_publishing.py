"""What is published always matches what is live."""

import json
from datetime import date

import pyarrow.parquet as pq
import pytest

from clicklens.errors import UsageError
from clicklens.lifecycle.publishing import by_hand
from clicklens.lifecycle.publishing.rankers import model_version
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.warehouse import Warehouse
from tests.store.mortal import killed_after


def production(board):
    """The bytes of all that a real run, or the search engine, reads of earlier runs."""
    workspace = board.workspace
    files, state = [workspace.latest_scores, workspace.monitoring], board.state()
    return state.live, state.nights, state.published, [path.read_bytes() for path in files]


def close_most_jobs(board):
    ids = pq.read_table(board.workspace.latest_scores)["job_id"].to_pylist()[40:]
    rows = (f"{job},Closed job,2026-03-04,2026-03-04" for job in ids)
    board.deliver(4).write("jobs-closed.csv", "job_id,title,updated_at,closed_at", *rows)


@pytest.mark.parametrize(("day", "trial"), [(4, {"no_promote": True}), (3, {"preset": "classic"})])
def test_a_trial_changes_nothing_that_production_reads(running_board, day, trial):
    before = production(running_board)

    night = running_board.deliver(4).run("window_days=1", "cv.repeats=1", day=day, **trial)

    assert night.model and night.scores is None
    assert production(running_board) == before
    assert running_board.night(day, trials=True) == night


def test_a_trial_that_fails_leaves_no_mark_on_the_day(running_board):
    running_board.deliver(4, kinds=("jobs", "views")).run(day=4, no_promote=True)

    assert running_board.night(4) is None
    assert running_board.night(4, trials=True).outcome == "not ready"


def test_a_trial_does_not_load_files_with_its_own_settings(running_board):
    board = running_board
    view = "2026-03-03 10:00:00,late-job,late-view,Googlebot"
    board.write("views-late.csv", "timestamp,job_id,view_id,user_agent", view)
    before = Warehouse.open(board.context()).totals(board.day(3))

    board.run("crawlers=[]", "floods.max_views_per_job=1", no_promote=True)

    assert Warehouse.open(board.context()).totals(board.day(3)) == before
    board.run("crawlers=[bot]")
    with pytest.raises(UsageError, match="other settings than the last real run"):
        board.run("crawlers=[]", no_promote=True)


def test_a_model_of_an_earlier_day_rescores_the_published_jobs(running_board):
    running_board.deliver(4, 5).run("gate.min_gain=0.99", day=5)

    fourth = running_board.run(day=4)

    assert running_board.published() == (fourth.model, 5)


def test_a_workspace_that_published_a_day_of_2062_recovers(running_board):
    board, future = running_board, date(2062, 3, 1)
    state = board.state()
    promotion = Decision(action="promoted", model=state.live, day=future)
    state = state.with_night(board.night(3).having(day=future, decision=promotion))
    published = state.published.model_copy(update={"day": future})
    write_state(board.workspace, state.having(published=published))
    assert "2062-03-01, which is not a real day" in board.attention()["scores"]

    fourth = board.deliver(4).run()

    assert board.published() == (fourth.model, 4)
    assert "2062" not in json.dumps(board.command("status")["attention"])


def test_scores_that_lose_most_jobs_are_held_back_until_let_through(running_board):
    board, jobs = running_board, read_state(running_board.workspace).published.jobs
    close_most_jobs(board)

    night = board.run()

    assert board.published() == (night.model, 3)
    assert read_state(board.workspace).published.jobs == jobs
    assert "held back" in [alert.kind for alert in night.alerts]
    assert "clicklens models publish" in board.attention()["held back"]

    board.command("models", "publish")

    assert board.published() == (night.model, 4)
    assert read_state(board.workspace).published.jobs < jobs / 2
    assert "held back" not in board.attention()


@pytest.mark.slow
def test_the_setting_lets_them_through_too(running_board):
    close_most_jobs(running_board)
    running_board.run()

    night = running_board.run("publishing.max_loss=1")

    assert running_board.published() == (night.model, 4)
    assert running_board.command("status")["held_back"] is None


@pytest.mark.parametrize("between", [(), ("ingest",)])
def test_repeating_a_killed_rollback_goes_back_one_model(running_board, between):
    board, first, second = running_board, running_board.night(1), running_board.night(2)
    with killed_after(1, "registry.json"):
        by_hand.roll_back(board.context())
    assert (board.live(), board.published()[0]) == (second.model, board.night(3).model)
    if between:
        board.command(*between)
        assert board.published() == (second.model, 3)

    assert board.command("models", "rollback")["live_model"] == second.model
    assert board.published() == (second.model, 3)
    assert board.command("models", "rollback")["live_model"] == first.model


def test_the_ranker_follows_a_rollback_and_keeps_the_runs_settings(running_board):
    board = running_board
    board.deliver(4).run("ranking.formula=relevance")

    board.command("models", "rollback")

    ranker = board.context().artifacts.get("ranker", read_state(board.workspace).published.ranker)
    assert model_version(ranker) == board.live() == board.night(3).model
    assert ranker.manifest["settings"]["ranking"]["formula"] == "relevance"


def test_lost_scores_are_published_again(running_board):
    before = pq.read_table(running_board.workspace.latest_scores)
    running_board.workspace.latest_scores.write_bytes(b"torn")

    running_board.command("models", "publish")

    assert pq.read_table(running_board.workspace.latest_scores) == before


def test_a_rollback_that_cannot_score_changes_nothing(running_board):
    board = running_board
    (board.night(3).artifact(board.context(), "features").path / "window.npz").unlink()
    before = production(board)

    assert "Nothing was changed" in board.command("models", "rollback", status=1)["error"]

    assert production(board) == before
    board.run()
    assert board.command("models", "rollback")["live_model"] == board.night(2).model


@pytest.mark.parametrize("name", ["manifest.json", "registry.json"])
def test_a_killed_run_leaves_the_old_state_or_the_whole_new_one(running_board, name):
    board, before = running_board.deliver(4), running_board.state()
    board.command("ingest")

    with killed_after(1, name):
        board.run()

    if name == "registry.json":
        assert board.state().published.model == board.live() == board.night(4).model
    else:
        assert board.state() == before
    night = board.run()
    assert board.published() == (night.model, 4)
    assert len(board.state().decisions) == 4
    assert board.command("sql", "select count(distinct day) as days from monitoring") == [
        {"days": 4}
    ]
