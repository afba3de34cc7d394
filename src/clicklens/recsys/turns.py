"""Fits and rankings each fill the cores, so they take turns.

That way a model's fitting time includes no other model's work. BLAS is held to one thread
meanwhile: its idle threads would spin against ours, and its sums would depend on their number.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_turn = threading.RLock()


@contextmanager
def own_turn() -> Iterator[None]:
    with _turn, threadpool_limits(1, "blas"):
        yield
