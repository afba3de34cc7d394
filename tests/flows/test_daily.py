import json
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from clicklens.errors import ClicklensError


def stored(board):
    """Each artifact, with a mark that changes if it is written again."""
    manifests = board.workspace.artifacts.glob("*/*/manifest.json")
    return {(path.parts[-3], path.parts[-2], path.stat().st_mtime_ns) for path in manifests}


@pytest.mark.system
def test_run_on_a_temporary_server_prints_only_its_document(board, clicklens, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    monkeypatch.delenv("PREFECT_HOME")
    board.deliver(1, 2)

    result = clicklens("run", "--json")

    run = json.loads(result.stdout)
    assert (run["day"], run["promoted"], run["model"]) == ("2026-03-02", True, board.live())
    assert run["jobs_kept"] == run["funnel"]["jobs_kept"] > 30
    assert len(run["cv"]) == 2
    assert {"valid_kl_sum", "test_kl_sum", "test_kl_mean", "baseline_kl_mean"} <= set(run["cv"][0])
    assert board.published() == (run["model"], 2)
    assert "prefect" not in result.stderr.lower()
    with closing(sqlite3.connect(board.workspace.prefect_home / "prefect.db")) as history:
        flows = history.execute("select name, state_name from flow_run").fetchall()
        tasks = history.execute("select name, state_name from task_run").fetchall()
    assert flows == [("daily 2026-03-02", "Completed")]
    assert {state for _, state in tasks} == {"Completed"}
    assert any(name.startswith("tidy up") for name, _ in tasks)


def test_a_second_run_recomputes_nothing(running_board):
    before, night = stored(running_board), running_board.night(3)
    log = running_board.workspace.state.read_bytes()

    assert running_board.run() == night

    assert stored(running_board) == before
    assert running_board.workspace.state.read_bytes() == log


def test_a_training_setting_redoes_only_what_follows_the_features(running_board):
    before = stored(running_board)

    running_board.run("training.sigma=0.2")

    redone = {kind for kind, _, _ in stored(running_board) - before}
    assert {"round", "cv", "model"} <= redone
    assert not redone & {"snapshot", "filtered", "tokens", "features", "monitoring"}


@pytest.mark.system
def test_the_classic_summary_has_a_row_for_each_round(running_board, clicklens):
    lines = clicklens("run", "--preset", "classic", "--set", "cv.repeats=10").stdout.splitlines()

    rounds = [line.split()[0] for line in lines if line.strip()[:1].isdigit()]
    assert rounds == [str(number) for number in range(1, 11)]
    assert any("was not put live" in line and "--preset" in line for line in lines)
    assert running_board.live() == running_board.night(3).model


def test_no_promote_publishes_nothing(running_board):
    live = running_board.deliver(4).live()

    run = running_board.command("run", "--no-promote")

    assert not run["promoted"]
    assert run["model"] not in (None, live)
    assert running_board.published() == (live, 3)


@pytest.mark.system
def test_too_few_jobs_fail_the_run_but_the_live_model_scores(running_board, webhook):
    live = running_board.deliver(4).live()

    with pytest.raises(ClicklensError, match=r"Too few jobs .* filter.min_jobs is 5000"):
        running_board.run("filter.min_jobs=5000", webhook.setting)

    assert running_board.published() == (live, 4)
    [message] = webhook.messages
    assert message["event"] == "failure"
    assert "failed: Too few jobs" in message["text"]


@pytest.mark.system
def test_a_broken_day_alerts_once_and_trains_nothing(running_board, webhook):
    live = running_board.deliver(4).live()
    clicks = running_board.workspace.logs / "clicks-2026-03-04.csv"
    clicks.write_text("".join(clicks.read_text().splitlines(keepends=True)[:3]))

    night = running_board.run(webhook.setting)
    running_board.run(webhook.setting)

    assert (night.outcome, night.model) == ("scored", None)
    assert running_board.published() == (live, 4)
    assert [(sent["event"], sent["kind"]) for sent in webhook.messages] == [("alert", "tracking")]
    assert [one["day"] for one in running_board.command("status")["excluded"]] == ["2026-03-04"]

    running_board.command("models", "release", "--day", "2026-03-04")
    assert running_board.command("status")["stale"] == ["2026-03-04"]
    assert running_board.run().outcome == "trained"


@pytest.mark.system
def test_views_without_their_clicks_are_not_run(running_board):
    running_board.deliver(4, kinds=("jobs", "views"))

    assert "clicks have not arrived" in running_board.command("run", status=1)["error"]
    assert running_board.published()[1] == 3


@pytest.mark.system
def test_faults_get_a_message_and_no_traceback(board, clicklens):
    assert "no views or counts in" in clicklens("run", status=1).stderr

    (board.workspace.logs / "views.csv").write_text("timestamp,colour\n2026-03-01 10:00:00,red\n")
    refusal = board.command("run", status=1)["error"]
    assert "views.csv" in refusal
    assert "job_id" in refusal
    for again in (board.run, partial(board.run, day=1), partial(board.backfill, 1, 1)):
        with pytest.raises(ClicklensError, match=r"\. Mend what was refused .*: logs/views.csv"):
            again()

    board.deliver(1)
    assert (
        "2026-03-09 has no views" in board.command("run", "--day", "2026-03-09", status=1)["error"]
    )
    assert "cv.repeats" in board.command("run", "--set", "cv.repeat=2", status=2)["error"]
    assert "not a day" in clicklens("run", "--day", "yesterday", status=2).stderr
