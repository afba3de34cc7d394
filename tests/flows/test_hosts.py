"""A flow, a Dask scheduler and two workers, each on a host of its own. They share only files."""

import json
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from clicklens.flows.runtime.launch import launch
from clicklens.recsys.simulator import write_ratings
from tests.flows.network import Network
from tests.simulated_board import SimulatedBoard

pytestmark = pytest.mark.slow

DAYS = range(1, 15)
WORKERS = ("one", "two")
PRELOAD = Path(__file__).with_name("stalling_worker.py")


@pytest.fixture(scope="module")
def network(tmp_path_factory, eventually):
    """The hosts, with Prefect's server beside the flow, and the scheduler running."""
    hosts = Network(["flow", "scheduler", *WORKERS], tmp_path_factory.mktemp("hosts"))
    flow, scheduler = hosts.addresses["flow"], hosts.addresses["scheduler"]
    hosts.api, hosts.scheduler = f"http://{flow}:4200/api", f"tcp://{scheduler}:8786"
    serve = "-m", "prefect", "server", "start", "--host", flow, "--port", 4200, "--no-ui"
    schedule = "-m", "dask", "scheduler", "--host", scheduler, "--port", 8786, "--no-dashboard"
    ask = "-c", f"import httpx; httpx.get('{hosts.api}/health').raise_for_status()"

    def answers():
        assert server.poll() is None, server.errors.read_text()
        with hosts.running("one", *ask) as client:
            return client.wait() == 0

    with (
        hosts.built(),
        hosts.running("flow", *serve, PREFECT_API_URL=hosts.api) as server,
        hosts.running("scheduler", *schedule),
    ):
        eventually(answers)
        yield hosts


@pytest.fixture
def run_and_kill(network, tmp_path, eventually):
    """Run a command on two workers, and kill the first that writes a file like `stall_at`."""
    stalled = tmp_path / "stalled"

    def run(stall_at, *arguments):
        work = "-m", "dask", "worker", network.scheduler, "--nthreads", 1, "--preload", PRELOAD
        plain = "--no-nanny", "--no-dashboard", "--memory-limit", 0, "--local-directory", tmp_path
        on_dask = "--set", "dask.enabled=true", "--set", f"dask.address={network.scheduler}"
        api = {"PREFECT_API_URL": network.api}
        stall = {"STALL_AT": stall_at, "STALLED": str(stalled)}
        with ExitStack() as stack:
            workers = [
                stack.enter_context(network.running(host, *work, *plain, **api, **stall))
                for host in WORKERS
            ]
            eventually(lambda: all("Registered to" in one.errors.read_text() for one in workers))
            command = "-m", "clicklens", *arguments, *on_dask, "--json"
            flow = stack.enter_context(network.running("flow", *command, **api))

            eventually(lambda: stalled.is_symlink() or flow.poll() is not None)
            assert flow.poll() is None, flow.errors.read_text()
            [victim] = [one for one in workers if str(one.pid) == str(stalled.readlink())]
            victim.kill()

            assert flow.wait(timeout=900) == 0, flow.errors.read_text()
            assert "Traceback" not in flow.errors.read_text()
            assert {one.poll() for one in workers} == {None, -signal.SIGKILL}
            return json.loads(flow.output.read_text())

    return run


@pytest.fixture(scope="module")
def without_dask(network, board_logs, tmp_path_factory):
    board = SimulatedBoard(board_logs, tmp_path_factory.mktemp("without-dask"))
    board.deliver(*DAYS).run()
    return board


def test_a_run_that_loses_a_worker_gives_the_same_model(run_and_kill, without_dask, board):
    board.deliver(*DAYS)

    run_and_kill("*/tmp/round-*", "run", "--workspace", board.root)

    assert board.weights(DAYS[-1]) == without_dask.weights(DAYS[-1])
    assert board.published() == without_dask.published()
    board.command("artifacts", "verify")


def test_recommenders_that_lose_a_worker_give_the_same_results(
    run_and_kill, make_context, tmp_path
):
    ratings = write_ratings(tmp_path / "ratings", users=120, items=150, ratings=4000)
    trials = "recsys.tuning.trials=2"
    options = "--workspace", tmp_path / "on-dask", "--set", trials

    on_dask = run_and_kill("*/tmp/recommender-*", "recsys", ratings, *options)

    local = launch(make_context(trials), "recsys", ratings=ratings)
    assert list(on_dask["fit_seconds"]) == list(local["fit_seconds"])
    assert on_dask["results"] == [pytest.approx(row, abs=1e-6) for row in local["results"]]
