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
from clicklens.errors import ClicklensError
from clicklens.threads import cores, limit_cores

R = TypeVar("R")

_MOST_THREADS = 4  # kernels take turns at the cores, so more tasks at once only need more memory
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Workers:
    runner: TaskRunner[Any]

    def map(self, text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
        """Call the task once for each tuple of arguments, under a progress bar named `text`."""
        bind = inspect.signature(task.fn).bind
        futures = [self.runner.submit(task, dict(bind(*call).arguments)) for call in calls]
        with progress_bar(text) as progress:
            for done, future in enumerate(futures):
                progress(done, len(futures))
                future.wait()
        return [future.result() for future in futures]


@contextmanager
def workers(context: Context) -> Iterator[Workers]:
    if context.settings.dask.enabled:
        with _dask_runner(context) as runner:
            yield Workers(runner)
    else:
        threads: TaskRunner[Any] = ThreadPoolTaskRunner(min(cores(), _MOST_THREADS))
        with threads:
            yield Workers(threads)


@contextmanager
def _dask_runner(context: Context) -> Iterator[TaskRunner[Any]]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise ClicklensError("dask.enabled needs: pip install 'clicklens[dask]'") from None
    dask = context.settings.dask
    if dask.address:
        runner = DaskTaskRunner(address=dask.address, client_kwargs={"timeout": _CONNECT_SECONDS})
    else:
        runner = DaskTaskRunner(
            cluster_kwargs={
                "n_workers": dask.workers,
                "threads_per_worker": 1,
                "host": "127.0.0.1",
                "dashboard_address": None,
                "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                "memory_limit": 0,
                "local_directory": str(context.workspace.scratch),
                "silence_logs": logging.CRITICAL,
            }
        )
    with runner:
        try:
            client = runner.client
        except (OSError, ValueError):
            raise ClicklensError(
                f"No Dask scheduler answers at {dask.address}. Start it, or change dask.address."
            ) from None
        share = context.settings.threads if dask.address else max(1, cores() // dask.workers)
        client.run(limit_cores, share)
        yield runner
