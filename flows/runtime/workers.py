"""Where tasks that can run side by side do so: on threads, or on Dask if the settings say so."""

import inspect
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from prefect import Task
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from clicklens.console import progress_bar
from clicklens.context import Context
from clicklens.flows.runtime.cluster import CONNECT_SECONDS, Cluster
from clicklens.threads import cores, dividing_cores

R = TypeVar("R")

_MAX_THREADS = 4  # each task fills its share of the cores, so more would only use more memory


@dataclass(frozen=True)
class Workers:
    cluster: Cluster | None = None

    def map(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """Call the task once for each tuple of arguments, under a progress bar named `text`."""
        bind, calls = inspect.signature(task.fn).bind, list(calls)
        with self._runner(len(calls)) as runner, progress_bar(text) as progress:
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
        """Returns what holds the task's result in this process, safe from a worker's death."""
        if self.cluster:
            return self.cluster.result(runner.client, future.wrapped_future)
        future.wait()
        return future

    @contextmanager
    def _runner(self, tasks: int) -> Iterator[TaskRunner[Any]]:
        if self.cluster is None:
            at_once = max(min(cores(), tasks, _MAX_THREADS), 1)
            threads: TaskRunner[Any] = ThreadPoolTaskRunner(at_once)
            with threads, dividing_cores(at_once):
                yield threads
            return
        from prefect_dask import DaskTaskRunner

        options = {"timeout": CONNECT_SECONDS}
        with DaskTaskRunner(address=self.cluster.address, client_kwargs=options) as runner:
            with self.cluster.connecting():
                client = runner.client
            self.cluster.share_cores(client)
            yield runner


@contextmanager
def workers(context: Context) -> Iterator[Workers]:
    """The workers that the settings ask for. A local Dask cluster lasts as long as the block."""
    dask, named = context.settings.dask, Cluster.named_in(context.settings)
    if named or not dask.enabled:
        yield Workers(named)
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
