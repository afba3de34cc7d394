"""Where tasks that can run side by side do so: on threads, or on Dask if the settings say so."""

import inspect
import logging
import time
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
from clicklens.threads import cores, limit_cores

R = TypeVar("R")

_MAX_THREADS = 4  # one kernel fills all cores, so more tasks at once would only use more memory
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Workers:
    """An address and not a connection: Prefect pickles a flow's arguments for each Dask task."""

    dask_address: str | None = None
    cores_per_worker: int | None = None
    wait_seconds: float = 60
    """How long Dask may be without a worker."""

    def map(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """Call the task once for each tuple of arguments, under a progress bar named `text`."""
        bind = inspect.signature(task.fn).bind
        with self._runner() as runner, progress_bar(text) as progress:
            futures = [runner.submit(task, dict(bind(*call).arguments)) for call in calls]
            for done, future in enumerate(futures):
                progress(done, len(futures))
                if self.dask_address is None:
                    future.wait()
                else:
                    self._await_on_dask(runner, future)
            return [future.result() for future in futures]

    def in_turn(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """For tasks that each fill the cores. Without Dask they run here, where Ctrl-C reaches."""
        return self.map(text, task, calls) if self.dask_address else [task(*c) for c in calls]

    def _await_on_dask(self, runner: Any, future: Any) -> None:
        """Dask would wait for ever for a worker, and the run would hold the lock meanwhile."""
        last_worker_seen = time.monotonic()
        while not future.wrapped_future.done():
            if runner.client.nthreads():
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > self.wait_seconds:
                raise ClicklensError(
                    f"The Dask scheduler at {self.dask_address} has had no worker for "
                    f"{self.wait_seconds:g} seconds. Start one with `dask worker "
                    f"{self.dask_address}`, or raise dask.wait_seconds."
                )
            future.wait(timeout=1)

    @contextmanager
    def _runner(self) -> Iterator[TaskRunner[Any]]:
        if self.dask_address is None:
            threads: TaskRunner[Any] = ThreadPoolTaskRunner(min(cores(), _MAX_THREADS))
            with threads:
                yield threads
            return
        from prefect_dask import DaskTaskRunner

        options = {"timeout": _CONNECT_SECONDS}
        with DaskTaskRunner(address=self.dask_address, client_kwargs=options) as runner:
            try:
                client = runner.client
            except (OSError, ValueError):
                raise ClicklensError(
                    f"No Dask scheduler answers at {self.dask_address}. Start it, or change "
                    "dask.address."
                ) from None
            client.run(limit_cores, self.cores_per_worker)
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
        yield Workers(dask.address, context.settings.threads, dask.wait_seconds)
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
            yield Workers(cluster.scheduler_address, share, dask.wait_seconds)
