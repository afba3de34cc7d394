"""What a user of Prefect's forms types, and reads in a run's state and logs."""

import logging
import re
from datetime import date
from pathlib import Path

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, LogFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.flow_engine import load_flow_and_flow_run, run_flow
from prefect.states import Pending

from clicklens.console import note, warn
from clicklens.flows.runtime.forms import clean_field, in_form_terms
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.server.deployments import FLOWS, deployments
from clicklens.lifecycle.days.backfills import RangeResult
from clicklens.lifecycle.state.alerts import QuotedAlert
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.nights import Night
from clicklens.tasks.prefect_ui import show_backfill
from clicklens.tasks.step import step

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def logs_of(state):
    for handler in logging.getLogger("prefect.flow_runs").handlers:
        handler.flush()
    ours = LogFilter(flow_run_id={"any_": [state.state_details.flow_run_id]})
    with get_client(sync_client=True) as client:
        return [(log.level, log.message) for log in client.read_logs(ours)]


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("Check the path given to --logs.", "Check the path given to the field logs."),
        ("No. --no-promote is on", "No. The field no_promote is on"),
        ("As in --set columns.day=HEADER.", "As in columns.day=HEADER in the field settings."),
        ("--set: Unknown setting a.", "The field settings: Unknown setting a."),
        ("Run `clicklens ingest --logs x`.", None),
        ("old--logs and --logs.csv and --port", None),
    ],
)
def test_flags_become_fields(text, reworded):
    assert in_form_terms(text, ["logs", "no_promote", "settings"]) == (reworded or text)


@pytest.mark.parametrize(
    ("typed", "kind", "meant"),
    [
        (" /srv/my logs\n", Path, Path("/srv/my logs")),
        ('"/srv/my logs" ', Path | None, Path("/srv/my logs")),
        ("~/logs", Path, Path.home() / "logs"),
        (" ", Path | None, None),
        ("", date | None, None),
        (" 196 ", str | None, "196"),
        ([" seed=1", ""], list[str] | None, ["seed=1"]),
        ([], list[str] | None, []),
    ],
)
def test_a_field_is_read_as_it_was_meant(typed, kind, meant):
    assert clean_field(typed, kind) == meant


def test_a_name_that_really_ends_in_a_space_is_kept(tmp_path):
    (tmp_path / "logs ").mkdir()

    assert Path(clean_field(f"{tmp_path}/logs ", Path)).is_dir()


def test_notes_and_warnings_reach_the_runs_logs_and_the_terminal_once(capsys):
    @step
    def load():
        warn("100% of a file was guessed")

    @pipeline("talking")
    def talking():
        note("Loaded 5 rows.")
        load()

    logs = logs_of(talking(return_state=True))

    assert {(20, "Loaded 5 rows."), (30, "100% of a file was guessed")} <= set(logs)
    assert capsys.readouterr().err == "Loaded 5 rows.\nWarning: 100% of a file was guessed\n"


def test_a_backfills_table_tells_skipped_days_from_trained_ones_and_shows_alerts():
    decision = Decision(action="promoted", quote="It gains.")
    old, new = (Night(day=date(2026, 3, d), decision=decision) for d in (1, 2))
    new = new.having(alerts=[QuotedAlert(kind="volume", text="Views fell by half.")])

    @pipeline("table")
    def table():
        show_backfill(RangeResult([old, new], {old.day}, []))

    run = table(return_state=True).state_details.flow_run_id

    with get_client(sync_client=True) as client:
        [shown] = client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id={"any_": [run]}))
    assert "| 2026-03-01 | Skipped: up to date from an earlier run |" in shown.data
    assert (
        "| 2026-03-02 | Trained a model, which went live | – | Views fell by half. | It gains. |"
        in shown.data
    )


MARCH = {"start": "2026-03-01", "end": "2026-03-02"}
RATINGS = {"ratings": str(SAMPLE / "ratings.csv")}


@pytest.mark.parametrize(
    ("flow", "parameters", "said"),
    [
        ("daily", {"logs": "/absent"}, "the field logs"),
        ("daily", {"settings": ["seeds=1"]}, "field settings: Unknown setting seeds. Did you"),
        ("backfill", MARCH | {"end": "2026-02-01"}, "The field end (2026-02-01) is before the"),
        ("backfill", MARCH, "No day of the range has logs."),
        ("recsys", RATINGS | {"scores": ["mine"]}, "The field scores takes NAME=FILE"),
    ],
)
def test_an_error_names_the_field(board, flow, parameters, said):
    state, logs = submit(board, flow, **parameters)

    assert state.is_failed()
    assert said in state.message
    assert logs.count(said) == 1
    assert not re.search(r"Traceback|Error|\\n", logs + state.message)
    assert " --" not in state.message


def submit(board, flow, **parameters):
    """Run a deployment's run in this process. Returns its state and its Logs."""
    deployment = deployments(board.context(), "forms")[FLOWS.index(flow)].apply()
    with get_client(sync_client=True) as client:
        created = client.create_flow_run_from_deployment(
            deployment, parameters=parameters, state=Pending()
        )
    flow_run, loaded = load_flow_and_flow_run(created.id)
    state = run_flow(loaded, flow_run=flow_run, return_type="state")
    return state, "\n".join(message for _, message in logs_of(state))


@pytest.mark.parametrize(("flow", "parameters"), [("daily", {"logs": str(SAMPLE)}), ("models", {})])
def test_a_mistyped_workspace_is_not_created(board, tmp_path, flow, parameters):
    typo = tmp_path / "wrkspace"

    state, _ = submit(board, flow, workspace=str(typo), **parameters)

    assert state.message.startswith(f"There is no workspace at {typo}. Check the field workspace")
    assert not typo.exists()


@pytest.mark.parametrize(
    "command", ["models release", "models list", "unload a", "run", "ingest", "recsys --clicks"]
)
def test_nor_does_a_command_create_it(board, tmp_path, command):
    board.root = tmp_path / "wrkspace"

    assert "There is no workspace at" in board.command(*command.split(), status=1)["error"]
    assert not board.root.exists()


def test_a_secret_that_passes_the_form_is_refused_and_removed(board, webhook):
    deployment = deployments(board.context(), "forms")[0].apply()
    typed = {"settings": ["seed=1", webhook.setting]}
    with get_client(sync_client=True) as client:
        weekly = [(CronSchedule(cron="0 5 * * 1"), False)]
        client.create_deployment_schedules(deployment, weekly, parameters=typed, slug="weekly")

        state, logs = submit(board, "daily", **typed)

        run = client.read_flow_run(state.state_details.flow_run_id)
        schedules = client.read_deployment_schedules(deployment)
    assert state.is_failed() and "Put the URL in clicklens.yaml" in logs
    assert run.parameters["settings"] == ["seed=1", "webhook=<hidden>"]
    assert len(schedules) == 2 and "/hook" not in f"{run}{schedules}{logs}"
    assert webhook.messages == []


def test_a_mistyped_secret_in_the_settings_file_is_not_repeated(board):
    config = board.root / "more.yaml"
    config.write_text("webhook: hooks.example/s3cret")

    state, logs = submit(board, "daily", config=str(config))

    assert "Setting webhook" in state.message
    assert "s3cret" not in state.message + logs


def test_a_run_logs_its_result_and_models_are_changed_from_their_form(running_board):
    board, (old, new) = running_board, (running_board.night(day).model for day in (2, 3))

    def act(action, **fields):
        return submit(board, "models", action=action, **fields)[1]

    _, logs = submit(board, "daily")
    assert "2026-03-03: Trained a model, which went live." in logs and f"Live model: {new}." in logs
    assert f"promoted model {old} of 2026-03-02" in act("list")
    assert f"Model {old} of 2026-03-02 is live" in act("rollback")
    assert board.published() == (old, 3) and board.state().is_promotion_paused
    assert "needs a version, and no other" in act("rollback", version=new)
    assert f"Live model: {new}. No run will replace it" in act("promote", version=f" {new} ")
    assert "No run will replace it" not in act("release")
    assert board.published() == (new, 3) and not board.state().is_promotion_paused
