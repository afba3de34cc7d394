"""A real `serve`: its schedule, its guard, and the runs that a browser starts."""

import itertools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.flows.server.deployments import FLOWS
from clicklens.flows.server.process import served_api
from clicklens.lifecycle.state.storage import read_state
from clicklens.recsys.models import MODELS
from clicklens.report.tables import slug
from clicklens.store.workspace import Workspace
from tests.flows.test_recsys import OWN_MODEL

pytestmark = pytest.mark.system

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    return inherited | variables


@contextmanager
def serving(workspace, *options, **variables):
    command = [sys.executable, "-P", "-m", "clicklens", "serve", "--port", "0", "--json", *options]
    with (workspace.root / "serve.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--workspace", workspace.root],
            env=environment(**variables),
            cwd=workspace.root,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    try:
        lines = itertools.takewhile(lambda line: line != "}\n", process.stdout)
        announced = json.loads("".join(lines) + "}")
        with httpx.Client(base_url=announced["api_url"], timeout=120) as api:
            yield SimpleNamespace(process=process, api=api, workspace=workspace, **announced)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture(scope="module")
def served(tmp_path_factory, eventually):
    """Served in a zone whose date differs from UTC's, until the schedule has fired once.

    Its working directory holds a package named clicklens, which no run may import.
    """
    now = datetime.now(UTC)
    zone = "Pacific/Kiritimati" if now.hour >= 11 else "Etc/GMT+12"
    today = now.astimezone(ZoneInfo(zone)).date()
    assert today != now.date()
    workspace = Workspace(tmp_path_factory.mktemp("served"))
    write_logs(Scenario(days=4, start=today - timedelta(3), jobs=250), workspace.root)
    schedule = "{cron: '* * * * *', refresh_minutes: 600}"
    workspace.settings_file.write_text(f"timezone: {zone}\nschedule: {schedule}\n")
    (workspace.root / "clicklens").mkdir()
    (workspace.root / "clicklens" / "__init__.py").touch()
    home = str(tmp_path_factory.mktemp("prefect-home"))
    with serving(workspace, "--set", "cv.repeats=2", PREFECT_HOME=home) as running:
        started = {"flow_runs": {"start_time": {"is_null_": False}}}
        count = partial(running.api.post, "/flow_runs/count", json=started)
        eventually(lambda: count().json() or finished_runs(running))
        daily = deployment(running, "daily")["id"]
        running.api.post(f"/deployments/{daily}/pause_deployment").raise_for_status()
        running.first_run = eventually(lambda: finished_runs(running))[0]
        running.today, running.home = today, home
        yield running


def finished_runs(served, **wanted):
    final = {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}
    query = {"flow_runs": {"state": final, **wanted}}
    return served.api.post("/flow_runs/filter", json=query).json()


def deployment(served, flow):
    return served.api.get(f"/deployments/name/{flow}/clicklens").json()


def test_the_schedule_fires_for_yesterday_in_the_boards_zone(served):
    run, yesterday = served.first_run, served.today - timedelta(1)

    assert run["state_name"] == "Completed", run["state"]["message"]
    assert (run["name"], run["auto_scheduled"]) == (f"daily {yesterday}", True)
    assert read_state(served.workspace).nights.get(yesterday).outcome == "trained"


def test_a_refresh_is_scheduled_and_publishes_todays_board(served, eventually):
    refresh = deployment(served, "refresh")
    ours = {"deployment_id": {"any_": [refresh["id"]]}}
    queued = {"flow_runs": ours, "sort": "EXPECTED_START_TIME_ASC"}
    listed = partial(served.api.post, "/flow_runs/filter", json=queued)
    eventually(lambda: listed().json()[1:])
    first, second, *_ = listed().json()
    starts = [datetime.fromisoformat(run["expected_start_time"]) for run in (first, second)]
    assert starts[1] - starts[0] == timedelta(minutes=600)

    now = {"state": {"type": "SCHEDULED"}, "force": True}
    served.api.post(f"/flow_runs/{first['id']}/set_state", json=now).raise_for_status()

    [run] = eventually(lambda: finished_runs(served, **ours))
    assert (run["state_name"], run["auto_scheduled"]) == ("Completed", True)
    assert f"open jobs of {served.today}. Since the run for" in run["state"]["message"]
    assert read_state(served.workspace).published.refresh.day == served.today


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Host": "other.example"}]
)
def test_a_foreign_page_cannot_start_a_run(served, headers):
    address = f"/deployments/{deployment(served, 'pca')['id']}/create_flow_run"
    body = json.dumps({"name": "foreign", "parameters": {"file": "table.csv"}})

    answer = served.api.post(address, content=body, headers=headers)

    assert "content-type" not in answer.request.headers
    assert answer.status_code == 403
    named = {"flow_runs": {"name": {"any_": ["foreign"]}}}
    assert served.api.post("/flow_runs/count", json=named).json() == 0


def test_a_schedule_with_a_password_is_never_stored(served):
    address = f"/deployments/{deployment(served, 'pca')['id']}"
    plain = {"schedule": {"cron": "0 5 1 1 *"}, "active": False}
    secret = plain | {"parameters": {"settings": ["sources=[{database: 'pg://a:s3cret@db/b'}]"]}}
    [saved] = served.api.post(f"{address}/schedules", json=[plain]).json()

    answers = [
        served.api.post(f"{address}/schedules", json=[secret]),
        served.api.patch(f"{address}/schedules/{saved['id']}", json=secret),
        served.api.patch(address, json={"schedules": [secret]}),
    ]

    assert [answer.status_code for answer in answers] == [409] * 3
    assert "s3cret" not in served.api.get(address).text
    assert served.api.delete(f"{address}/schedules/{saved['id']}").is_success


@pytest.mark.parametrize("flow", FLOWS)
def test_every_field_of_a_form_has_help(served, flow):
    fields = deployment(served, flow)["parameter_openapi_schema"]["properties"]

    assert fields
    assert [name for name, field in fields.items() if not field.get("description")] == []


class Ui:
    """Prefect's UI in a browser, as a user works it. Each step leaves a screenshot."""

    def __init__(self, page, served, eventually, screenshots):
        self.page, self.served = page, served
        self._eventually, self._screenshots = eventually, screenshots

    def open_form(self, flow):
        address = f"/v2/deployments/deployment/{deployment(self.served, flow)['id']}/run"
        self.page.goto(self.served.url + address)

    def pick_next_date(self, day):
        self.page.get_by_text("Pick a date").first.click()
        self.page.get_by_placeholder("yyyy-MM-dd").fill(str(day))
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_placeholder("yyyy-MM-dd")).to_have_count(0)

    def fill(self, field, text):
        label = self.page.locator("label", has_text=re.compile(rf"^{field}\b"))
        label.locator("xpath=following::textarea[1]").fill(text)

    def add_item(self, field, text):
        label = self.page.locator("label", has_text=re.compile(rf"^{field}\b"))
        label.locator("xpath=following::button[contains(., 'Add item')][1]").click()
        label.locator("xpath=following::textarea[not(text())][1]").fill(text)

    def submit(self):
        """Wait for the run to end, and open its page."""
        self.screenshot("form")
        with self.page.expect_response("**/create_flow_run") as submitted:
            self.page.get_by_role("button", name="Submit").click()
        assert submitted.value.ok, submitted.value.text()
        ours = {"any_": [submitted.value.json()["id"]]}
        [run] = self._eventually(lambda: finished_runs(self.served, id=ours))
        self.page.goto(f"{self.served.url}/v2/runs/flow-run/{run['id']}")
        return run

    def open_artifact(self, key):
        self.page.get_by_role("tab", name="Artifacts").click()
        cards = self.page.get_by_role("tabpanel", name="Artifacts").get_by_role("link")
        cards.filter(has_text=key).first.click()
        expect(self.page.get_by_role("tabpanel", name="Artifacts")).to_have_count(0)

    def expect_text(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        self.screenshot(text)

    def screenshot(self, name):
        self.page.screenshot(path=self._screenshots / f"{slug(name)}.png")


@pytest.fixture
def ui(served, browser, eventually, tmp_path):
    page = browser.new_page(viewport={"width": 1400, "height": 1100})
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    foreign = []

    def refuse(route):
        foreign.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(served.url), refuse)
    yield Ui(page, served, eventually, tmp_path)
    page.close()
    assert foreign == []


def test_daily_from_the_ui_shows_its_report(ui, served):
    ui.open_form("daily")
    ui.pick_next_date(served.today - timedelta(2))
    ui.page.get_by_role("switch", name="no_promote").click()

    run = ui.submit()

    assert run["state_name"] == "Completed", run["state"]["message"]
    ui.open_artifact("report")
    ui.expect_text("puts no model live")
    expect(ui.page.get_by_role("table").filter(has_text="KL").first).to_be_attached()
    charts = ui.page.locator("img[src^='data:']")
    expect(charts.first).to_be_attached()
    for chart in charts.all():
        expect(chart).not_to_have_js_property("naturalWidth", 0)


def test_backfill_from_the_ui_shows_its_notes_and_its_days(ui, served):
    empty, first = served.today - timedelta(4), served.today - timedelta(3)
    ui.open_form("backfill")
    ui.pick_next_date(empty)
    ui.pick_next_date(first)

    run = ui.submit()

    assert run["state_name"] == "Completed", run["state"]["message"]
    ui.expect_text(f"{empty}: Skipped: no logs")
    ui.open_artifact("backfill")
    ui.expect_text("Alerts")
    rows = ui.page.get_by_role("row")
    expect(rows.filter(has_text=re.compile(f"^{empty}"))).to_contain_text("Skipped: no logs")
    expect(rows.filter(has_text=re.compile(f"^{first}"))).to_contain_text("Trained")


def test_recsys_from_the_ui_lists_the_models_and_shows_the_top_items_until_forget(ui, served):
    header, *rows = (SAMPLE / "ratings.csv").read_text().splitlines()
    ratings, user = served.workspace.root / "ratings.csv", f"visitor-{rows[0].split(',')[0]}"
    ratings.write_text("\nvisitor-".join([header, *rows]))
    (served.workspace.root / "mine.py").write_text(OWN_MODEL)
    ui.open_form("recsys")
    ui.add_item("own_models", "mine:Counts")
    ui.fill("ratings", f" {ratings} ")
    ui.fill("top", user)
    ui.page.get_by_text("Select", exact=True).first.click()
    expect(ui.page.get_by_role("option")).to_have_text(list(MODELS))
    ui.page.get_by_role("option", name="popularity").click()
    ui.page.keyboard.press("Escape")

    run = ui.submit()

    assert run["state_name"] == "Completed", run["state"]["message"]
    ui.open_artifact("top-items")
    ui.expect_text("Best by popularity")
    ui.expect_text("Best by mine:Counts")
    expect(ui.page.get_by_role("row").nth(2)).to_be_attached()
    assert is_in_history(served, user)

    command = [sys.executable, "-m", "clicklens", "forget", "--user", user, "--workspace"]
    variables = environment(PREFECT_HOME=served.home)
    said = subprocess.check_output([*command, served.workspace.root], env=variables, text=True)

    assert "Deleted 1 runs" in said and "--export-lists" in said
    assert not is_in_history(served, user)


def is_in_history(served, text):
    files = Path(served.home).glob("clicklens/*/prefect.db*")
    return any(text.encode() in file.read_bytes() for file in files)


def test_the_form_refuses_a_webhook_and_says_why(ui, served):
    ui.open_form("daily")
    ui.add_item("settings", "webhook=http://127.0.0.1/s3cret")

    ui.page.get_by_role("button", name="Submit").click()

    ui.expect_text("Put the URL in clicklens.yaml")
    assert not is_in_history(served, "s3cret")


def test_a_rollback_from_the_ui_says_what_it_did(ui, served):
    live = read_state(served.workspace).live
    ui.open_form("models")
    ui.page.get_by_role("button", name="Select action").click()
    ui.page.get_by_role("option", name="rollback").click()

    run = ui.submit()

    assert (run["name"], run["state_name"]) == ("models rollback", "Failed")
    ui.expect_text("No model was live before this one")
    assert read_state(served.workspace).live == live


@pytest.mark.slow
def test_pca_from_the_ui_takes_a_pasted_path_from_where_serve_started(ui, served):
    shutil.copy(SAMPLE / "table.csv", served.workspace.root / "my table.csv")
    ui.open_form("pca")
    ui.fill("file", '"my table.csv"\t')

    run = ui.submit()

    assert run["state_name"] == "Completed", run["state"]["message"]
    ui.open_artifact("pca-report")
    ui.expect_text("Loadings")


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


def test_a_second_workspace_keeps_to_its_own_runs_and_ctrl_c_stops_them(served, board, eventually):
    options = ("--set", "schedule.cron=null")
    with serving(board.workspace, *options, PREFECT_HOME=served.home) as second:
        daily, process = deployment(second, "daily"), psutil.Process(second.process.pid)
        assert second.schedules == []
        assert daily["parameters"]["workspace"] == str(board.root)
        assert deployment(served, "daily")["parameters"]["workspace"] == str(served.workspace.root)
        with board.workspace.lock():
            created = second.api.post(f"/deployments/{daily['id']}/create_flow_run", json={})
            assert created.is_success, created.text
            run = f"/flow_runs/{created.json()['id']}"
            eventually(lambda: second.api.get(run).json()["state_name"] == "Running")
            assert served.api.get(run).status_code == 404
            started = process.children(recursive=True)
            assert len(started) >= 2

            os.killpg(process.pid, signal.SIGINT)

            assert second.process.wait(120) == 0
            assert psutil.wait_procs(started, 120)[1] == []
    assert served_api(board.workspace) is None
    assert "Traceback" not in (board.root / "serve.log").read_text()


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
        assert served.api.post("/deployments/count", auth=("ops", "for-this-test")).json() == len(
            FLOWS
        )
        started = psutil.Process(served.process.pid).children(recursive=True)

        served.process.kill()

        psutil.wait_procs(started, 30)
        assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert served_api(board.workspace) is None
