import pytest
from distributed import Client, LocalCluster
from filelock import FileLock

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.cluster import Cluster

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", scheduler_kwargs=quiet, **options) as running:
        yield running


def tasks_run(cluster):
    with Client(cluster, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_two_worker_processes_give_the_local_results(cluster, three_nights, board):
    on_dask = ("dask.enabled=true", f"dask.address={cluster.scheduler_address}")
    before = tasks_run(cluster)

    board.deliver(1, 2).backfill(1, 2, *on_dask)
    board.deliver(3).run(*on_dask)

    assert [board.weights(day) for day in (1, 2, 3)] == [three_nights.weights(d) for d in (1, 2, 3)]
    assert board.published() == three_nights.published()
    days, rounds = 2, 3 * 2
    assert tasks_run(cluster) - before == days + rounds


def test_a_timeout_within_a_call_is_raised_and_not_waited_out(cluster):
    def times_out():
        raise TimeoutError("the file system")

    with (
        Client(cluster, set_as_default=False) as client,
        pytest.raises(TimeoutError, match="the file system"),
    ):
        Cluster(cluster.scheduler_address, None, 60).result(client, client.submit(times_out))


def test_a_scheduler_that_stops_is_explained():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=quiet) as empty:
        address = empty.scheduler_address
        with Client(address, set_as_default=False) as client:
            client._timeout = 1  # for reconnecting; a busy machine needs longer to connect at first
            future = client.submit(int)
            empty.close()

            with pytest.raises(ClicklensError, match="has stopped answering"):
                Cluster(address, None, 60).result(client, future)


def test_a_scheduler_without_workers_fails_the_run_and_frees_the_lock(board):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=quiet) as empty:
        on_dask = ("dask.enabled=true", f"dask.address={empty.scheduler_address}")

        with pytest.raises(ClicklensError, match=r"has had no worker for 0\.5 seconds. Start one"):
            board.deliver(1).run(*on_dask, "dask.wait_seconds=0.5")

    with FileLock(board.root / ".lock", timeout=0):
        assert board.live() is None


@pytest.mark.slow
def test_a_local_cluster_gives_them_too(three_nights, board, clicklens):
    board.deliver(1)

    result = clicklens("run", "--set", "dask.enabled=true")

    assert board.weights(1) == three_nights.weights(1)
    assert "distributed" not in result.stderr
