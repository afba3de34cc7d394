"""Compiled kernels, and how they share the cores.

A parallel kernel already fills every core, so two at once only slow each other. One lock lets them
take turns, unless their tasks have divided the cores among themselves.
"""

import contextlib
import functools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

# Reordered sums let loops vectorise. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_turn = threading.RLock()
_limit: int | None = None
_sharers = ContextVar("sharers", default=1)
_lost_threads = False
_blas_lock = threading.Lock()
_blas_users: list[Any] = []


def cores() -> int:
    """The number of threads that one computation may use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(filter(None, (available or 1, _quota(), _limit))) // _sharers.get())


def limit_cores(threads: int | None) -> None:
    """Apply the `threads` setting to this process; None lifts the limit."""
    global _limit
    _limit = threads


@contextlib.contextmanager
def dividing_cores(tasks: int) -> Iterator[None]:
    """Tasks that are started in the block, and inherit its context, each get their share."""
    token = _sharers.set(tasks)
    try:
        yield
    finally:
        _sharers.reset(token)


@contextlib.contextmanager
def meanwhile(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Iterator[Callable[[], R]]:
    """Do the work beside the block, on the cores that it leaves idle. Call what you get to wait.

    With a single core, the work is done on that call.
    """
    call = functools.partial(work, *args, **kwargs)
    with ThreadPoolExecutor(1) as pool:
        yield call if cores() == 1 else pool.submit(call).result


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """For linear algebra in tasks that run side by side. The last to leave lifts the limit."""
    from threadpoolctl import threadpool_limits

    with _blas_lock:
        _blas_users.append(_blas_users[0] if _blas_users else threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _blas_lock:
            limits = _blas_users.pop()
            if not _blas_users:
                limits.restore_original_limits()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial kernel, which other kernels may call. The machine code is kept on disk."""
    return _compile(function, fastmath=_FAST_MATH)


def lazy_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A serial kernel for code that quick commands import: numba is loaded on its first call.

    Its indices are checked and its sums taken in the order written. No kernel can call it.
    """
    compiled = functools.cache(lambda: _compile(function, boundscheck=True))

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return compiled()(*args, **kwargs)

    return call


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a small function into the kernels that call it, its sums in the order written."""
    import numba

    jit = numba.njit(forceinline=True, fastmath={"contract"}, error_model="numpy")
    return cast(Callable[P, R], jit(function))


def parallel_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a kernel with `prange` loops, safe to call from any number of Python threads."""
    import numba

    compiled = _compile(function, fastmath=_FAST_MATH, parallel=True)
    # Not kept on disk, where numba would not tell it from the parallel version.
    serial = functools.cache(lambda: _compile(function, fastmath=_FAST_MATH, cache=False))

    @functools.wraps(function)
    def in_turn(*args: P.args, **kwargs: P.kwargs) -> R:
        if _lost_threads:
            return serial()(*args, **kwargs)
        numba.set_num_threads(min(cores(), numba.config.NUMBA_NUM_THREADS))  # for this thread
        # numba's fallback thread pool aborts when it is entered twice.
        has_own_cores = _sharers.get() > 1 and numba.threading_layer() != "workqueue"
        with contextlib.nullcontext() if has_own_cores else _turn:
            return compiled(*args, **kwargs)

    return in_turn


def _compile(function: Callable[P, R], *, cache: bool = True, **options: Any) -> Callable[P, R]:
    import numba

    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if cache:
        # With no folder to write to, each process compiles for itself.
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
    return cast(Callable[P, R], compiled)


@functools.cache
def _quota(path: Path = Path("/sys/fs/cgroup/cpu.max")) -> int | None:
    """The cores' worth of time that a container is allowed, if it has a limit."""
    try:
        allowed, period = map(int, path.read_text().split())
    except (OSError, ValueError):
        return None
    return math.ceil(allowed / period)


def _after_fork() -> None:
    """GNU OpenMP's threads do not survive a fork, and numba ends a child that asks for them."""
    global _turn, _lost_threads
    _turn = threading.RLock()
    if numba := sys.modules.get("numba"):
        with contextlib.suppress(ValueError):  # no threads have been started
            _lost_threads = numba.threading_layer() == "omp"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
