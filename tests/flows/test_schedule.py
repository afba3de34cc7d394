"""What a scheduled run does, on runs of a real deployment that are executed in this process."""

from datetime import UTC, datetime

import pytest
from prefect.client.orchestration import get_client
from prefect.flow_engine import run_flow
from prefect.states import Pending, Scheduled

from clicklens.errors import ClicklensError, UsageError
from clicklens.flows.daily import daily
from clicklens.flows.runtime.environment import environment
from clicklens.flows.runtime.parameters import as_variables, secrets_of
from clicklens.flows.server.deployments import deployments
from clicklens.lifecycle.days.staleness import missed_days
from clicklens.tasks.ctr import load
from clicklens.warehouse import Warehouse

pytestmark = pytest.mark.system


def run_due_at(moment, context):
    """Start now the run that was due at a moment long past."""
    deployment = deployments(context, "late")[0].apply()
    with get_client(sync_client=True) as client, environment(as_variables(secrets_of(context))):
        due = client.create_flow_run_from_deployment(
            deployment, state=Scheduled(scheduled_time=moment)
        )
        client.set_flow_run_state(due.id, Pending())
        return run_flow(daily, flow_run=client.read_flow_run(due.id))


def morning_after(day):
    return datetime(2026, 3, day + 1, 3, tzinfo=UTC)


def test_a_late_run_catches_up_and_then_runs_its_own_day(running_board):
    board = running_board.deliver(4, 6, 7)

    night = run_due_at(morning_after(6), board.context("schedule.retries=0"))

    assert night.day == board.day(6)
    assert [board.night(day).outcome for day in (4, 5, 6)] == ["trained", "empty", "trained"]
    assert board.night(7) is None
    assert missed_days(Warehouse.open(board.context()), before=board.day(7)) == []


def test_it_waits_for_the_clicks(running_board, monkeypatch):
    board, looks, ingest = running_board.deliver(4, kinds=("jobs", "views")), [], load.ingest

    def deliver_before_the_third_look(*arguments, **options):
        looks.append(board.night(4))
        if len(looks) == 3:
            board.deliver(4, kinds=("clicks",))
        return ingest(*arguments, **options)

    monkeypatch.setattr(load, "ingest", deliver_before_the_third_look)

    night = run_due_at(morning_after(4), board.context("schedule.retry_minutes=0.001"))

    assert looks == [None, None, None]
    assert (night.outcome, night.alerts) == ("trained", [])


def test_a_day_that_never_comes_fails_plainly_and_is_caught_up(running_board, webhook):
    board = running_board.deliver(4, kinds=("jobs", "views"))
    context = board.context("schedule.retries=1", "schedule.retry_minutes=0.001", webhook.setting)

    with pytest.raises(ClicklensError, match="2026-03-04 is not ready: its clicks have not"):
        run_due_at(morning_after(4), context)

    [message] = webhook.messages
    assert message["text"].startswith("daily 2026-03-04 failed: 2026-03-04 is not ready")
    assert [failure["day"] for failure in board.command("status")["failed"]] == ["2026-03-04"]

    board.deliver(4, kinds=("clicks",)).deliver(5)
    run_due_at(morning_after(5), context)
    assert board.night(4).outcome == board.night(5).outcome == "trained"


def test_a_caught_up_day_that_fails_is_a_failed_run_and_refused_clicks_are_named(
    running_board, last_runs
):
    board = running_board.deliver(4).deliver(5, kinds=("jobs", "views"))
    board.write("clicks-2026-03-05.csv", "timestamp,colour", "2026-03-05 10:00:00,red")
    context = board.context("schedule.retries=0", "gate.max_ctr=0.0001")

    with pytest.raises(ClicklensError, match=r"not ready: .* Mend .*: logs/clicks-2026-03-05.csv"):
        run_due_at(morning_after(5), context)

    assert board.night(4).outcome == "failed"
    assert last_runs("day", 1) == [("2026-03-04", "Failed")]


def test_a_wrong_cron_is_explained(board):
    with pytest.raises(UsageError, match=r"schedule\.cron"):
        deployments(board.context("schedule.cron=nightly"), "wrong")
