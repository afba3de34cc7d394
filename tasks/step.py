"""Our flavour of a Prefect task."""

import errno
import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from clicklens.errors import ClicklensError

P = ParamSpec("P")
R = TypeVar("R")

# What a shared file system reports while it is briefly away.
_PASSING_ERRORS = {errno.EAGAIN, errno.EBUSY, errno.ESTALE, errno.ETIMEDOUT}
_RETRY_SECONDS = [1.0, 30.0]


class PassingError(ClicklensError):
    """A fault that may mend itself, such as a file that has yet to arrive."""


def step(function: Callable[P, R]) -> Task[P, R]:
    """A task that Prefect neither caches nor persists: artifact versions are the cache."""
    return Task(
        function,
        name=function.__name__.replace("_", " "),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_SECONDS),
        retry_delay_seconds=_RETRY_SECONDS,
        retry_condition_fn=_may_pass,
    )


def _may_pass(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    error = state.data
    is_hiccup = isinstance(error, OSError) and error.errno in _PASSING_ERRORS
    return is_hiccup or isinstance(error, PassingError)


def _drop_needless_traceback(record: logging.LogRecord) -> bool:
    """A fault that the user can mend is logged as its message, in the UI as on the terminal."""
    if record.exc_info and isinstance(record.exc_info[1], ClicklensError):
        record.msg, record.args, record.exc_info = str(record.exc_info[1]), (), None
    return True


for _logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_logger).addFilter(_drop_needless_traceback)
