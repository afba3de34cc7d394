"""What each start of `serve` leaves on a real server, and how it bears that server's outage."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import httpx
import pytest
from prefect.runner import Runner
from prefect.schedules import Interval
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from clicklens.errors import ClicklensError
from clicklens.flows.server import deployments as offered
from clicklens.flows.server import runner
from clicklens.flows.server.deployments import deployments
from clicklens.flows.server.registration import register

pytestmark = pytest.mark.system

NIGHTLY = "The daily flow runs at '0 3 * * *' (UTC)."


class Serve:
    """Starts of `serve` under one name, as far as they concern the server."""

    def __init__(self, name, api):
        self.name, self.api = name, api

    def start(self, context, is_shared=True):
        """What it prints about the schedules."""
        saving = register(
            Runner(), deployments(context, self.name), is_shared, context.workspace.deployed
        )
        return [str(schedule) for schedule in asyncio.run(saving)]

    def saved(self, flow="daily"):
        return self.api.get(f"/deployments/name/{flow}/{self.name}").json()

    def send(self, method, path, flow="daily", **document):
        address = f"/deployments/{self.saved(flow)['id']}/{path}".rstrip("/")
        self.api.request(method, address, json=document or None).raise_for_status()

    def add_schedule(self, cron, **fields):
        added = [{"schedule": {"cron": cron}, **fields}]
        self.api.post(f"/deployments/{self.saved()['id']}/schedules", json=added).raise_for_status()

    def queued(self):
        ours = {"deployments": {"id": {"any_": [self.saved()["id"]]}}}
        return self.api.post("/flow_runs/filter", json=ours).json()


@pytest.fixture
def serve(prefect_server, tmp_path):
    with httpx.Client(base_url=prefect_server.api_url, trust_env=False) as api:
        yield Serve(tmp_path.name, api)


def test_a_null_cron_removes_the_schedule_and_its_queued_runs(serve, board):
    assert serve.start(board.context()) == [NIGHTLY]
    serve.send("POST", "schedule")
    assert serve.queued()
    board.workspace.settings_file.write_text("schedule: {cron: null}")

    assert serve.start(board.context()) == []

    serve.send("POST", "schedule")
    assert (serve.saved()["schedules"], serve.queued()) == ([], [])


def test_a_new_cron_replaces_the_old_one(serve, board):
    serve.start(board.context())

    lines = serve.start(board.context("schedule.cron=30 4 * * *", "timezone=Europe/Berlin"))

    assert lines == ["The daily flow runs at '30 4 * * *' (Europe/Berlin)."]


@pytest.mark.parametrize(
    ("paused", "changes"),
    [("deployment", []), ("schedule", []), ("schedule", ["schedule.cron=30 4 * * *"])],
)
def test_what_was_paused_in_the_ui_stays_paused(serve, board, paused, changes):
    serve.start(board.context())
    if paused == "deployment":
        serve.send("POST", "pause_deployment")
    else:
        serve.send("PATCH", f"schedules/{serve.saved()['schedules'][0]['id']}", active=False)

    [line] = serve.start(board.context(*changes))

    assert line.startswith("The daily flow is paused.")
    saved = serve.saved()
    assert saved["paused"] == saved["schedules"][0]["active"] == (paused == "deployment")


def test_a_schedule_that_was_added_in_the_ui_is_named_and_loses_any_secret(serve, board):
    context = board.context("schedule.cron=null")
    serve.start(context)
    serve.add_schedule("0 5 * * 1", slug="weekly", parameters={"settings": ["webhook=a/s3cret"]})
    serve.send("POST", "schedule")
    assert "s3cret" in str(serve.queued())  # as on a server that is not ours

    assert serve.start(context) == ["The daily flow runs at '0 5 * * 1' (UTC)."]
    assert "s3cret" not in f"{serve.saved()}{serve.queued()}"


def test_what_was_saved_in_the_ui_stands_until_its_setting_changes(serve, board, capsys):
    serve.start(board.context())
    nightly = f"schedules/{serve.saved()['schedules'][0]['id']}"
    serve.send("PATCH", nightly, active=False, schedule={"cron": "0 4 * * *"})
    serve.add_schedule("30 6 * * *", parameters={"logs": "/early"})
    parameters = {"workspace": str(board.root), "no_promote": True}
    edits = {"parameters": parameters, "tags": ["ours"], "description": "Ask Ann first."}
    serve.send("PATCH", "", **edits, concurrency_limit=1)
    early = "The daily flow runs at '30 6 * * *' (UTC)."
    paused = "The daily flow is paused. Resume it in the UI to run it at '0 {} * * *' (UTC)."

    assert sorted(serve.start(board.context())) == [paused.format(4), early]

    assert edits.items() <= serve.saved().items()
    assert serve.saved()["global_concurrency_limit"]["limit"] == 1
    assert "The UI has changed the schedule nightly of the daily flow" in capsys.readouterr().err

    lines = serve.start(board.context("schedule.cron=0 5 * * *"))

    assert sorted(lines) == [paused.format(5), early]
    assert "have changed, so the schedule nightly of the daily flow" in capsys.readouterr().err
    assert serve.saved()["parameters"] == parameters | {"settings": ["schedule.cron=0 5 * * *"]}
    assert {"logs": "/early"} in [one["parameters"] for one in serve.saved()["schedules"]]


def test_any_flows_deleted_schedule_stays_deleted_until_its_setting_changes(
    serve, board, monkeypatch
):
    def start(minutes):
        schedules = {"models": [Interval(60 * minutes, slug="often")]}
        monkeypatch.setattr(offered, "_schedules", lambda settings: schedules)
        return serve.start(board.context())

    assert start(15) == ["The models flow runs every 15 minutes."]
    serve.send("DELETE", f"schedules/{serve.saved('models')['schedules'][0]['id']}", "models")

    assert start(15) == []
    assert start(5) == ["The models flow runs every 5 minutes."]


def test_no_form_stores_a_secret_and_only_the_click_models_offer_a_preset(serve, board, webhook):
    serve.start(board.context(webhook.setting, preset="classic"))
    daily = f"/deployments/{serve.saved()['id']}"

    def submit(**parameters):
        return serve.api.post(f"{daily}/create_flow_run", json={"parameters": parameters})

    secrets = ["notify=[slack://a/b/s3cret]", " webhook = hooks.example/s3cret", "webhok=https://a"]
    secrets.append("sources=[{name: a, database: 'postgresql://board:s3cret@db/board'}]")
    secrets.append("sources=[{name: a, database: 'host=db password=s3cret'}]")
    answers = [submit(settings=["seed=1", secret]) for secret in secrets]
    answers.append(submit(logs="https://board:s3cret@files.example/logs"))
    answers.append(serve.api.patch(daily, json={"parameters": {"settings": secrets[:1]}}))

    for answer in answers:
        assert answer.status_code == 409
        assert "Put the URL in clicklens.yaml" in answer.text
    assert serve.queued() == []
    assert serve.saved()["parameters"]["settings"] == ["webhook=<hidden>"]
    assert submit(settings=["dask.address=tcp://scheduler:8786", "webhook=null"]).is_success
    forms = {flow: serve.saved(flow)["parameter_openapi_schema"] for flow in offered.FLOWS}
    assert [flow for flow in forms if "preset" in forms[flow]["properties"]] == [
        "daily",
        "backfill",
    ]
    assert "exercise" not in str(forms)


def test_runs_that_are_submitted_at_once_are_all_taken(serve, board):
    serve.start(board.context())
    submit = partial(serve.api.post, f"/deployments/{serve.saved()['id']}/create_flow_run", json={})

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: submit().status_code, range(20)))

    assert statuses == [201] * 20


def test_another_workspace_cannot_take_the_deployments(serve, board, make_board):
    serve.start(board.context())

    with pytest.raises(ClicklensError, match=f"belongs to the workspace {board.root}. Choose"):
        serve.start(make_board("other").context())

    assert serve.saved()["parameters"]["workspace"] == str(board.root)


def test_a_copied_workspace_runs_nothing_on_the_original(serve, board, make_board):
    serve.start(board.context(), is_shared=False)
    serve.add_schedule("0 5 * * *", parameters={"workspace": str(board.root)}, active=False)
    serve.send("POST", "schedule", start_time="2026-01-01T00:00:00Z")
    assert serve.queued()

    assert NIGHTLY in serve.start(make_board("copy").context(), is_shared=False)

    assert str(board.root) not in [run["parameters"]["workspace"] for run in serve.queued()]
    assert str(board.root) not in str(serve.saved())


class Relay:
    """A port that leads to the server for as long as it is open."""

    def __init__(self, server_port):
        self.port, self._server_port, self._writers = 0, server_port, []

    async def open(self):
        self._listener = await asyncio.start_server(self._connect, "127.0.0.1", self.port)
        self.port = self._listener.sockets[0].getsockname()[1]

    def close(self):
        for end in (self._listener, *self._writers):
            end.close()

    async def _connect(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._server_port)
        self._writers += [writer, far_writer]
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()


def test_an_outage_is_told_once_and_outlasted(
    prefect_server, serve, board, webhook, monkeypatch, capsys
):
    monkeypatch.setattr(runner, "_OUTAGE_SECONDS", 3)
    monkeypatch.setattr(runner, "_POLL_SECONDS", 0.2)
    relay, context = Relay(urlsplit(prefect_server.url).port), board.context(webhook.setting)

    async def until(condition, serving):
        while not condition():
            assert not serving.done(), serving.exception()
            await asyncio.sleep(0.1)

    async def outage():
        await relay.open()
        url, started = f"http://127.0.0.1:{relay.port}/api", []
        with temporary_settings({PREFECT_API_URL: url, PREFECT_CLIENT_MAX_RETRIES: 0}):
            running = runner.DeploymentRunner(context, serve.name, url, None).run(started.append)
            serving = asyncio.create_task(running)
        await until(lambda: started, serving)
        relay.close()
        await until(lambda: webhook.messages, serving)
        serve.api.delete(f"/deployments/{serve.saved()['id']}")  # as if its database were lost
        await asyncio.sleep(1)
        await relay.open()
        await until(lambda: len(webhook.messages) > 1, serving)
        serving.cancel()
        await asyncio.wait([serving])
        relay.close()

    asyncio.run(asyncio.wait_for(outage(), 300))

    down, back = (message["text"] for message in webhook.messages)
    assert "or denies access. No run starts until it is back." in down
    assert "is back. Runs that are late start now." in back
    assert len(serve.saved()["schedules"]) == 1
    assert "Traceback" not in "".join(capsys.readouterr())
