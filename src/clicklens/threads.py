"""Compiled kernels, and how they share the cores.

A parallel kernel already fills every core, so two at once only slow each other, and numba's
fallback thread pool aborts when entered twice. One lock lets them take turns.
"""

import functools
import os
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

# Reordered sums let loops vectorise. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_turn = threading.RLock()
_limit: int | None = None


def cores() -> int:
    """The number of threads that one computation may use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(available or 1, _limit or available or 1)


def limit_cores(threads: int | None) -> None:
    """Apply the `threads` setting to this process; None lifts the limit."""
    global _limit
    _limit = threads


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial kernel, which other kernels may call. The machine code is kept on disk."""
    return _compile(function, parallel=False)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a small function into the kernels that call it, its sums in the order written."""
    import numba

    jit = numba.njit(forceinline=True, fastmath={"contract"}, error_model="numpy")
    return cast(Callable[P, R], jit(function))


def parallel_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a kernel with `prange` loops, safe to call from any number of Python threads."""
    import numba

    compiled = _compile(function, parallel=True)

    @functools.wraps(function)
    def in_turn(*args: P.args, **kwargs: P.kwargs) -> R:
        with _turn:
            numba.set_num_threads(min(cores(), numba.config.NUMBA_NUM_THREADS))
            return compiled(*args, **kwargs)

    return in_turn


def _compile(function: Callable[P, R], *, parallel: bool) -> Callable[P, R]:
    import numba

    jit = numba.njit(
        cache=True, nogil=True, parallel=parallel, fastmath=_FAST_MATH, error_model="numpy"
    )
    return cast(Callable[P, R], jit(function))
