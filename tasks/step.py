"""The decorator that makes a function one of our Prefect tasks."""

import errno
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import FlowRunContext, TaskRunContext

from clicklens.errors import ClicklensError
from clicklens.memory import give_back_memory
from clicklens.store.artifacts import Artifact
from clicklens.tasks.run_log import log_to_runs

P = ParamSpec("P")
R = TypeVar("R")

# What a shared file system reports during a short outage.
_TRANSIENT_ERRNOS = {errno.EAGAIN, errno.EBUSY, errno.ESTALE, errno.ETIMEDOUT}
_RETRY_SECONDS = [1.0, 30.0]

log_to_runs()  # here, so that it also holds on a Dask worker


class TransientError(ClicklensError):
    """An error that may be gone on a retry, such as a file that has not arrived yet."""


class Step(Task[P, R]):
    """A task when a flow calls it. Inside another step, or outside any flow, a plain function."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:  # type: ignore[override]
        if FlowRunContext.get() is None or TaskRunContext.get() is not None:
            return self.fn(*args, **kwargs)
        give_back_memory()
        return super().__call__(*args, **kwargs)


RunEach = Callable[[str, Task[..., Artifact], Iterable[tuple[Any, ...]]], list[Artifact]]
"""Calls a step once for each tuple of arguments, under a progress bar with the given text."""


def one_by_one(text: str, task: Task[..., R], calls: Iterable[tuple[Any, ...]]) -> list[R]:
    return [task(*call) for call in calls]


def step(function: Callable[P, R]) -> Step[P, R]:
    """A task that Prefect neither caches nor persists: artifact versions are the cache."""
    return Step(
        function,
        name=function.__name__.replace("_", " "),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_SECONDS),
        retry_delay_seconds=_RETRY_SECONDS,
        retry_condition_fn=_is_transient,
    )


def _is_transient(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    error = state.data
    is_outage = isinstance(error, OSError) and error.errno in _TRANSIENT_ERRNOS
    return is_outage or isinstance(error, TransientError)
