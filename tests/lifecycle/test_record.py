"""The record of state, and the pages and reports that must agree with it."""

import json
import time
from datetime import date, timedelta

import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.runs import alerts_to_send
from clicklens.lifecycle.state import alerts, obstacles
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.report.index import write_index
from tests.simulated_board import PlainBoard

DAY = date(2026, 3, 1)
REFUSED = alerts.FileRefused(path="logs/a b.csv", error="It is empty.")


def verdict(board, night):
    """The callouts at the top of the night's report, after its findings and their trust."""
    return night.artifact(board.context(), "report").read_json("summary.json")["verdict"][2:]


def front_page(board):
    return write_index(board.context()).read_text()


def test_causes_keep_their_types_on_disk(board):
    rate = alerts.ImpossibleRate(views=50, clicks=50, is_fatal=True)
    found = [REFUSED, rate, alerts.QuotedAlert(kind="held back", text="In words.")]
    state = State().with_night(
        Night(day=DAY, alerts=found, obstacle=obstacles.FatalAlerts(alerts=[rate]))
    )

    write_state(board.workspace, state)

    assert read_state(board.workspace) == state
    assert "click rate" in state.nights[DAY].reason
    assert "click rate" not in board.workspace.state.read_text()


def test_an_alert_whose_figures_have_changed_is_not_sent_again(board):
    def night(*found):
        return Night(day=DAY, alerts=found)

    write_state(
        board.workspace, State().with_night(night(alerts.ImpossibleRate(views=9, clicks=9)))
    )

    again = night(alerts.ImpossibleRate(views=30, clicks=29), REFUSED)
    assert alerts_to_send(board.context, again) == [REFUSED]


def test_a_record_of_a_newer_format_is_refused(board):
    board.workspace.root.mkdir()
    board.workspace.state.write_text(json.dumps({"format_version": 4}))

    with pytest.raises(ClicklensError, match="A newer clicklens"):
        read_state(board.workspace)


def test_five_years_of_nights_are_small_and_cheap_to_poll(three_plain_nights, board):
    night, days = three_plain_nights.night(3), [DAY - timedelta(n) for n in range(1826)]
    nights = {day: night.having(day=day, alerts=[REFUSED] * 20) for day in days}
    state = State(nights=nights, decisions=[night.decision] * len(days)).with_night(night)
    write_state(board.workspace, state)

    started = time.process_time()
    first = read_state(board.workspace)

    assert time.process_time() - started < 2
    assert read_state(board.workspace) is first
    assert board.workspace.state.stat().st_size < 1_400 * len(days)


def test_each_model_that_was_rolled_back_stays_marked(running_board):
    board = running_board
    first, second, third = (board.night(day).model for day in (1, 2, 3))
    for words in ("rollback", "rollback", "release"):
        board.command("models", words)
    marks = [f"{second} (rolled back)", f"{third} (rolled back)"]
    assert all(mark in front_page(board) for mark in [f"{first} (live now)", *marks])

    board.command("models", "promote", third)

    assert marks[0] in front_page(board) and marks[1] not in front_page(board)


def test_the_front_page_names_all_that_the_newest_report_does(running_board):
    board = running_board.deliver(4)
    board.write(
        "views-extra.csv", "timestamp,job_id,view_id", "2026-03-04 10:00:00,j,1", "soon,j,2"
    )

    night = board.run("gate.min_gain=0.99", with_report=True)

    _, attention, *_ = verdict(board, night)
    shown = [one["text"] for one in board.command("status")["attention"]]
    assert night.decision.action == "refused"
    assert "1 row of the files of 2026-03-04 could not be loaded." in attention["details"]
    assert any(night.model in text for text in attention["details"])
    assert set(attention["details"]) <= set(shown)


def test_fresh_scores_of_old_logs_need_attention(three_plain_nights, tmp_path, today):
    age = (today - three_plain_nights.day(3)).days
    assert f"logs that are {age:,} days old" in three_plain_nights.attention()["scores"]

    board = PlainBoard(None, tmp_path)
    write_logs(Scenario(days=1, start=today - timedelta(1), jobs=100, mean_views=60), tmp_path)
    (tmp_path / "truth" / "scenario.json").unlink()  # so that the logs pass for real ones
    assert board.run().scores
    assert "scores" not in board.attention()


def test_simulated_logs_may_be_old_until_another_day_is_loaded(tmp_path):
    board = PlainBoard(None, tmp_path)
    write_logs(Scenario(days=1, jobs=100, mean_views=60), tmp_path)
    assert board.run().scores and "scores" not in board.attention()

    board.write("views-real.csv", "timestamp,job_id", "2026-03-02 10:00:00,j").command("ingest")
    assert "days old" in board.attention()["scores"]


def test_running_an_old_day_again_keeps_the_decision_that_made_its_model_live(running_board):
    board, second, third = running_board, running_board.night(2), running_board.night(3)

    again = board.run(day=2, with_report=True)

    assert verdict(board, again)[0]["text"] == f"Model {second.model} went live."
    assert board.run("gate.min_gain=0.99", day=2).decision == second.decision
    board.command("models", "rollback")
    assert board.run(day=3).decision == third.decision
    assert board.published() == (second.model, 3)
    assert [one.action for one in board.state().decisions] == [*["promoted"] * 3, "rolled back"]


def test_a_run_that_does_not_train_names_the_days_earlier_model(running_board):
    board, second = running_board, running_board.night(2).model

    again = board.run("exclude_days=[2026-03-02]", day=2, with_report=True)

    outcome = verdict(board, again)[0]
    assert f"Model {second} scored the day's jobs" in outcome["text"]
    assert f"Model {second}, from an earlier run of this day, went live." in outcome["details"]
    assert second in front_page(board)
