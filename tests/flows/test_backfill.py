import subprocess
import sys

import duckdb
import pandas as pd
import pytest

pytestmark = pytest.mark.system


def start(board, *arguments):
    command = [sys.executable, "-m", "clicklens", *arguments, "--workspace", board.root]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def span(board, first, last):
    return "--start", str(board.day(first)), "--end", str(board.day(last))


def kill_halfway_and_resume(board, last, eventually):
    with start(board, "backfill", *span(board, 1, last)) as process:
        eventually(lambda: board.night(last // 2) or process.poll() is not None)
        process.kill()
    assert board.night(last) is None
    result = board.backfill(1, last)
    assert board.day(last // 2) in result.up_to_date


def test_a_killed_backfill_resumes_to_the_weights_of_nightly_runs(three_nights, board, eventually):
    kill_halfway_and_resume(board.deliver(*range(1, 6)), 3, eventually)

    for day in (1, 2, 3):
        assert board.weights(day) == three_nights.weights(day)
    assert board.weights(1) != board.weights(2)
    assert board.published() == three_nights.published()


def test_a_backfill_and_a_run_list_the_unused_columns_once(board):
    for kind, column in (("jobs", "team"), ("views", "referrer")):
        [path] = board.deliver(1, kinds=[kind, "clicks"]).workspace.logs.glob(f"{kind}-*")
        pd.read_csv(path, dtype=str).assign(**{column: "x"}).to_csv(path, index=False)
    for document in (board.command("backfill", *span(board, 1, 1)), board.command("run")):
        of_jobs, of_views = (note for note in document["notes"] if note.startswith("Unused"))
        assert "team (features.categories)" in of_jobs
        assert "context_columns would use: referrer." in of_views


@pytest.mark.slow
def test_fourteen_days_equal_fourteen_nights(make_board, eventually):
    days = range(1, 15)
    nightly, whole, killed = map(make_board, ("nightly", "whole", "killed"))
    for day in days:
        nightly.deliver(day).run()

    whole.deliver(*days).backfill(1, 14)
    kill_halfway_and_resume(killed.deliver(*days), 14, eventually)

    for day in days:
        assert whole.weights(day) == killed.weights(day) == nightly.weights(day)
    assert whole.live() == killed.live() == nightly.live()


@pytest.mark.slow
def test_a_run_and_a_backfill_at_once_beside_an_open_notebook(three_nights, board):
    board.deliver(1).command("ingest")
    board.deliver(2, 3)

    with duckdb.connect(board.workspace.analyst_database, read_only=True) as notebook:
        both = start(board, "backfill", *span(board, 1, 2)), start(board, "run")
        for process in both:
            _, errors = process.communicate()
            assert process.returncode == 0, errors
        assert notebook.execute("select count(distinct day) from job_days").fetchall() == [(1,)]

    assert [board.weights(day) for day in (1, 2, 3)] == [three_nights.weights(d) for d in (1, 2, 3)]
    assert board.published() == (three_nights.night(3).model, 3)
    assert board.command("sql", "select count(distinct day) as n from monitoring") == [{"n": 3}]
    board.command("artifacts", "verify")


def test_it_goes_past_empty_and_bad_days_and_lists_them(running_board, last_runs):
    running_board.deliver(6).deliver(5, kinds=("jobs", "views"))

    result = running_board.command("backfill", *span(running_board, 3, 6), status=1)

    outcomes = [day["outcome"] for day in result["days"]]
    assert outcomes == ["trained", "empty", "not ready", "trained"]
    assert (result["skipped"], result["failed"]) == (["2026-03-04"], ["2026-03-05"])
    assert last_runs("day", 2) == [("2026-03-05", "Failed"), ("2026-03-06", "Completed")]
    assert running_board.night(6).excluded == [running_board.day(5)]
    assert running_board.command("backfill", *span(running_board, 3, 4))["failed"] == []


def test_restated_days_are_rebuilt_and_displace_no_newer_model(running_board):
    board = running_board
    before = {day: board.night(day).model for day in (1, 2, 3)}
    late = "timestamp,job_id,view_id\n2026-03-02 12:00:00,late-job,late-view\n"
    (board.workspace.logs / "views-late.csv").write_text(late)
    board.command("ingest")
    assert board.command("status")["stale"] == ["2026-03-02", "2026-03-03"]

    result = board.backfill(1, 2)

    assert result.up_to_date == {board.day(1)}
    assert board.night(2).model != before[2]
    assert board.night(2).decision.action == "accepted"
    assert board.published() == (before[3], 3)
    assert board.command("status")["stale"] == ["2026-03-03"]


@pytest.mark.parametrize(
    ("option", "trained"),
    [pytest.param({"every": 2}, [1, 3, 4], marks=pytest.mark.slow), ({"last_only": True}, [4])],
)
def test_training_on_some_days_only(board, option, trained):
    result = board.deliver(1, 2, 3, 4).backfill(1, 5, "cv.repeats=1", **option)

    assert [night.day.day for night in result.nights if night.model] == trained
    assert all(night.monitoring for night in result.nights[:4])
    assert board.published() == (board.night(4).model, 4)


def test_alerts_about_a_refused_file_end_when_it_loads(running_board):
    board = running_board.write("views-extra.csv", "timestamp,colour", "2026-03-04 10:00:00,red")
    board.command("ingest", status=1)

    [night] = board.backfill(3, 3, "gate.tolerance=0.06").nights
    assert "clicklens unload logs/views-extra.csv" in night.alerts[0].message

    board.write("views-extra.csv", "timestamp,job_id,view_id", "2026-03-04 10:00:00,j,extra")
    result = board.backfill(3, 3, "gate.tolerance=0.06")

    assert result.up_to_date == {board.day(3)}
    assert result.nights[0].alerts == []
