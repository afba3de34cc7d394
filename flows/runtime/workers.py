"""Where tasks that can run side by side do so: on threads, or on Dask if the settings say so."""

import inspect
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from prefect import Task
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from clicklens.console import progress_bar
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.cluster import Cluster
from clicklens.threads import cores, dividing_cores

R = TypeVar("R")

_MAX_THREADS = 4  # each task fills its share of the cores, so more would only use more memory


@dataclass(frozen=True)
class Workers:
    cluster: Cluster | None = None

    def map(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """Call the task once for each tuple of arguments, under a progress bar named `text`."""
        bind, calls = inspect.signature(task.fn).bind, list(calls)
        running = self.cluster.task_runner() if self.cluster else _threads(len(calls))
        with running as runner, progress_bar(text) as progress:
            futures = [runner.submit(task, dict(bind(*call).arguments)) for call in calls]
            ended = []
            for done, future in enumerate(futures):
                progress(done, len(futures))
                ended.append(self._await(runner, future))
            return [each.result() for each in ended]

    def in_turn(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """For tasks that each fill the cores. Without Dask they run here, where Ctrl-C reaches."""
        return self.map(text, task, calls) if self.cluster else [task(*call) for call in calls]

    def _await(self, runner: Any, future: Any) -> Any:
        """Wait for the task. From Dask, fetch its final state now, before its worker can die."""
        if self.cluster:
            return self.cluster.result(runner.client, future.wrapped_future)
        future.wait()
        return future


@contextmanager
def _threads(tasks: int) -> Iterator[TaskRunner[Any]]:
    at_once = max(min(cores(), tasks, _MAX_THREADS), 1)
    runner: TaskRunner[Any] = ThreadPoolTaskRunner(at_once)
    with runner, dividing_cores(at_once):
        yield runner


@contextmanager
def workers(context: Context) -> Iterator[Workers]:
    """The workers that the settings ask for. A local Dask cluster lasts as long as the block."""
    dask = context.settings.dask
    if not dask.enabled:
        yield Workers()
    elif find_spec("prefect_dask") is None:
        raise ClicklensError("dask.enabled needs: pip install 'clicklens[dask]'")
    elif dask.address:
        yield Workers(Cluster(dask.address, context.settings.threads, dask.wait_seconds))
    else:
        from distributed import LocalCluster

        with LocalCluster(
            n_workers=dask.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=0,
            local_directory=str(context.workspace.scratch),
            silence_logs=logging.CRITICAL,
        ) as cluster:
            share = max(1, cores() // dask.workers)
            yield Workers(Cluster(cluster.scheduler_address, share, dask.wait_seconds))
