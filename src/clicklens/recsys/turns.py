"""Fits and rankings each fill the cores, so they take turns.

That way a model's fitting time includes no other model's work. BLAS is held to one thread
meanwhile: its idle threads would spin against ours, and its sums would depend on their number.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  # It brings its own BLAS, which the controller must find.
from threadpoolctl import ThreadpoolController

from clicklens.threads import cores

Piece = TypeVar("Piece")
Done = TypeVar("Done")

_turn = threading.RLock()
_controller = cache(ThreadpoolController)


@contextmanager
def own_turn() -> Iterator[None]:
    with _turn, _controller().limit(limits=1, user_api="blas"):
        yield


def on_every_core(work: Callable[[Piece], Done], pieces: Iterable[Piece]) -> Iterator[Done]:
    """The results in order. Keep the pieces small: Ctrl-C waits for those that have begun."""
    with own_turn(), ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, pieces)
