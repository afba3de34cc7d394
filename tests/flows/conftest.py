import itertools
import json
import shutil
import threading
import time
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from clicklens.cli.app import app
from clicklens.context import Context
from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.flows.runtime.launch import launch, prefect_api
from clicklens.lifecycle.nights import read_night
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import load_ad_model
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace


class Weights:
    """Equal to rounding: a freshly compiled kernel and its cached copy differ in last bits."""

    def __init__(self, values):
        self.values = values

    def __eq__(self, other):
        ours, theirs = self.values, other.values
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-9)

    def __repr__(self):
        return f"Weights({self.values})"


@pytest.fixture(scope="session", autouse=True)
def prefect_server(tmp_path_factory):
    """One real server for the whole suite. Commands that tests start inherit its address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with prefect_api(Workspace(tmp_path_factory.mktemp("prefect"))) as server:
            yield server


class Board:
    """A small simulated job board, whose logs reach a workspace day by day."""

    SETTINGS = "cv: {repeats: 2}\nwindow_days: 7\ngate: {min_gain: -1}\n"

    def __init__(self, logs, root):
        self.logs, self.root = logs, root
        self.workspace = Workspace(root)
        self.workspace.logs.mkdir(parents=True, exist_ok=True)
        self.workspace.settings_file.write_text(self.SETTINGS)

    @staticmethod
    def day(number):
        return date(2026, 3, number)

    def deliver(self, *numbers, kinds=("jobs", "views", "clicks")):
        for number, kind in itertools.product(numbers, kinds):
            shutil.copy(self.logs / f"{kind}-{self.day(number)}.csv", self.workspace.logs)
        return self

    def context(self, *assignments, preset=None):
        return Context.load(self.workspace, Overrides(preset, None, assignments))

    def run(self, *assignments, day=None, preset=None, **options):
        context = self.context(*assignments, preset=preset)
        return launch(context, "daily", day=day and self.day(day), **options)

    def backfill(self, first, last, *assignments, **options):
        days = {"start": self.day(first), "end": self.day(last)}
        return launch(self.context(*assignments), "backfill", **days, **options)

    def command(self, *arguments, status=0):
        """A command in this process, with --json."""
        words = [*map(str, arguments), "--workspace", str(self.root), "--json"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def night(self, number):
        return read_night(self.workspace, self.day(number))

    def weights(self, number):
        model = load_ad_model(self.night(number).artifact(self.context(), "model"))
        return Weights(np.append(model.intercept, model.coef))

    def live(self):
        return Registry(self.workspace).live()

    def published(self):
        """The model and the day that scores/latest.parquet names."""
        rows = pq.read_table(self.workspace.latest_scores, columns=["model", "day"]).to_pylist()
        [(model, day)] = {(row["model"], row["day"].day) for row in rows}
        return model, day


@pytest.fixture(scope="session")
def board_logs(tmp_path_factory):
    scenario = Scenario(days=14, start=Board.day(1), jobs=250, mean_views=25, turnover=0.1)
    return write_logs(scenario, tmp_path_factory.mktemp("board")).logs


@pytest.fixture
def make_board(board_logs, tmp_path):
    return lambda name: Board(board_logs, tmp_path / name)


@pytest.fixture
def board(make_board):
    """An empty workspace: the one on which the `clicklens` fixture works."""
    return make_board("workspace")


@pytest.fixture(scope="session")
def three_nights(board_logs, tmp_path_factory):
    board = Board(board_logs, tmp_path_factory.mktemp("three-nights"))
    for number in (1, 2, 3):
        board.deliver(number).run()
    return board


@pytest.fixture
def running_board(three_nights, board):
    """A workspace whose first three days have each been run on their own night."""
    shutil.copytree(three_nights.root, board.root, dirs_exist_ok=True)
    return board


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
