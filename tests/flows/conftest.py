import json
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx
import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.flows.runtime.launch import prefect_api
from clicklens.store.workspace import Workspace
from tests.simulated_board import SimulatedBoard


@pytest.fixture(scope="session", autouse=True)
def prefect_server(tmp_path_factory):
    """One real server for the whole suite. Commands that tests start inherit its address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with prefect_api(Workspace(tmp_path_factory.mktemp("prefect"))) as server:
            yield server


@pytest.fixture(scope="session")
def board_logs(tmp_path_factory):
    scenario = Scenario(days=14, start=SimulatedBoard.day(1), jobs=250, mean_views=25, turnover=0.1)
    return write_logs(scenario, tmp_path_factory.mktemp("board")).logs


@pytest.fixture
def make_board(board_logs, tmp_path):
    return lambda name: SimulatedBoard(board_logs, tmp_path / name)


@pytest.fixture
def board(make_board):
    """An empty workspace: the one on which the `clicklens` fixture works."""
    return make_board("workspace")


@pytest.fixture(scope="session")
def three_nights(board_logs, tmp_path_factory):
    board = SimulatedBoard(board_logs, tmp_path_factory.mktemp("three-nights"))
    for number in (1, 2, 3):
        board.deliver(number).run()
    return board


@pytest.fixture
def running_board(three_nights, board):
    """A workspace whose first three days have each been run on their own night."""
    shutil.copytree(three_nights.root, board.root, dirs_exist_ok=True)
    return board


@pytest.fixture
def last_runs(prefect_server):
    """The names and states of a flow's latest runs, the oldest first."""

    def read(flow, limit):
        query = {"flows": {"name": {"any_": [flow]}}, "sort": "START_TIME_DESC", "limit": limit}
        runs = httpx.post(f"{prefect_server.api_url}/flow_runs/filter", json=query, trust_env=False)
        return [(run["name"], run["state_name"]) for run in reversed(runs.json())]

    return read


@pytest.fixture
def webhook():
    """A listener on loopback, with its `setting` and the `messages` that it has had."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        setting = f"webhook=http://127.0.0.1:{server.server_port}/hook"
        yield SimpleNamespace(setting=setting, messages=messages)
        server.shutdown()


@pytest.fixture(scope="session")
def eventually():
    """Wait for a condition, and return its value."""

    def wait(condition, seconds=600):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.2)
        return value

    return wait
