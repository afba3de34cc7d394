"""One real `serve`, in a zone whose date differs from UTC's. The tests run in their order."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.flows.server.process import served_api
from clicklens.lifecycle.nights import read_night, read_nights
from clicklens.store.workspace import Workspace


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    return inherited | variables


@contextmanager
def serving(workspace, *options, **variables):
    command = [sys.executable, "-m", "clicklens", "serve", "--port", "0", "--json", *options]
    with (workspace.root / "serve.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--workspace", workspace.root],
            env=environment(**variables),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    try:
        lines = itertools.takewhile(lambda line: line != "}\n", process.stdout)
        announced = json.loads("".join(lines) + "}")
        with httpx.Client(base_url=announced["api_url"], timeout=120, trust_env=False) as api:
            yield SimpleNamespace(process=process, api=api, workspace=workspace, **announced)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    now = datetime.now(UTC)
    zone = "Pacific/Kiritimati" if now.hour >= 11 else "Etc/GMT+12"
    today = now.astimezone(ZoneInfo(zone)).date()
    assert today != now.date()
    workspace = Workspace(tmp_path_factory.mktemp("served"))
    write_logs(Scenario(days=4, start=today - timedelta(3), jobs=250), workspace.root)
    workspace.settings_file.write_text(f"timezone: {zone}\nschedule: {{cron: '* * * * *'}}\n")
    with serving(workspace, "--set", "cv.repeats=2") as running:
        running.today = today
        yield running


def finished_runs(served, **wanted):
    final = {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}
    query = {"flow_runs": {"state": final, **wanted}}
    return served.api.post("/flow_runs/filter", json=query).json()


def deployment(served, flow):
    return served.api.get(f"/deployments/name/{flow}/clicklens").json()


def test_the_schedule_fires_for_yesterday_in_the_boards_zone(served, eventually):
    eventually(lambda: read_nights(served.workspace) or finished_runs(served))
    daily = deployment(served, "daily")
    served.api.post(f"/deployments/{daily['id']}/pause_deployment").raise_for_status()

    run = eventually(lambda: finished_runs(served))[0]

    yesterday = served.today - timedelta(1)
    assert run["state_name"] == "Completed", run["state"]["message"]
    assert (run["name"], run["auto_scheduled"]) == (f"daily {yesterday}", True)
    assert [night.day for night in read_nights(served.workspace)] == [yesterday]


@pytest.mark.parametrize("flow", ["daily", "backfill", "recsys", "pca"])
def test_every_field_of_a_form_has_help(served, flow):
    fields = deployment(served, flow)["parameter_openapi_schema"]["properties"]

    assert fields
    assert [name for name, field in fields.items() if not field.get("description")] == []


def test_a_run_started_in_the_browser_shows_its_report(served, browser, eventually, tmp_path):
    day = served.today - timedelta(2)
    page = browser.new_page(viewport={"width": 1400, "height": 1100})
    page.set_default_timeout(120_000)
    foreign = []

    def keep_local(route):
        if route.request.url.startswith(served.url):
            route.continue_()
        else:
            foreign.append(route.request.url)
            route.abort()

    page.route("**/*", keep_local)
    page.goto(f"{served.url}/v2/deployments/deployment/{deployment(served, 'daily')['id']}/run")
    page.get_by_text("Pick a date").click()
    page.get_by_placeholder("yyyy-MM-dd").fill(str(day))
    page.screenshot(path=tmp_path / "form.png")
    page.keyboard.press("Escape")
    page.get_by_role("switch", name="no_promote").click()
    with page.expect_response("**/create_flow_run") as submitted:
        page.get_by_role("button", name="Submit").click()
    assert submitted.value.ok

    [run] = eventually(lambda: finished_runs(served, name={"any_": [f"daily {day}"]}))
    assert run["state_name"] == "Completed", run["state"]["message"]
    assert read_night(served.workspace, day).decision.action == "withheld"

    page.goto(f"{served.url}/v2/runs/flow-run/{run['id']}")
    page.get_by_role("tab", name="Artifacts").click()
    card = page.get_by_role("tabpanel", name="Artifacts").get_by_role("link").first
    card.wait_for()
    page.screenshot(path=tmp_path / "run.png")
    card.click()
    page.get_by_text("--no-promote does not promote").first.wait_for()
    page.screenshot(path=tmp_path / "artifact.png")
    assert page.get_by_role("table").filter(has_text="KL").count() > 0
    charts = page.locator("img[src^='data:']")
    assert charts.count() > 0
    assert all(charts.evaluate_all("images => images.map(image => image.naturalWidth)"))
    charts.first.scroll_into_view_if_needed()
    page.screenshot(path=tmp_path / "charts.png")
    assert foreign == []


def test_commands_are_recorded_by_the_running_server(served):
    command = [sys.executable, "-m", "clicklens", "run", "--day", "2001-01-01"]
    result = subprocess.run(
        [*command, "--workspace", served.workspace.root], env=environment(), capture_output=True
    )

    assert result.returncode == 1
    [run] = finished_runs(served, name={"any_": ["daily 2001-01-01"]})
    assert run["state_name"] == "Failed"
    logs = served.api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run["id"]]}}})
    assert "has no views" in logs.text
    assert "Traceback" not in logs.text


def test_a_workspace_is_served_once(served, clicklens):
    result = clicklens("serve", "--workspace", served.workspace.root, status=1)

    assert "served already" in result.stderr


def test_ctrl_c_stops_all_that_it_started(served, eventually):
    process = psutil.Process(served.process.pid)
    with served.workspace.lock():
        daily = deployment(served, "daily")["id"]
        run = served.api.post(f"/deployments/{daily}/create_flow_run", json={}).json()["id"]
        eventually(lambda: served.api.get(f"/flow_runs/{run}").json()["state_name"] == "Running")
        started = process.children(recursive=True)
        assert len(started) >= 2

        os.killpg(process.pid, signal.SIGINT)

        assert served.process.wait(120) == 0
        assert psutil.wait_procs(started, 30)[1] == []
    assert served_api(served.workspace) is None
    assert "Traceback" not in (served.workspace.root / "serve.log").read_text()


def test_another_address_needs_a_password(board, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")

    refusal = board.command("serve", "--host", "0.0.0.0", status=2)["error"]

    assert "PREFECT_SERVER_API_AUTH_STRING" in refusal


def test_a_port_that_is_taken_is_explained(board, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        refusal = board.command("serve", "--port", ours.getsockname()[1], status=1)["error"]

    assert "another --port" in refusal


@pytest.mark.slow
def test_a_password_guards_the_api_and_a_killed_serve_leaves_no_server(board):
    with serving(board.workspace, PREFECT_SERVER_API_AUTH_STRING="ops:for-this-test") as served:
        assert served.api.post("/deployments/count").status_code == 401
        assert served.api.post("/deployments/count", auth=("ops", "for-this-test")).json() == 4
        started = psutil.Process(served.process.pid).children(recursive=True)

        served.process.kill()

        psutil.wait_procs(started, 30)
        assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert served_api(board.workspace) is None
