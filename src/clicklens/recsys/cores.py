"""Each fit and each ranking uses every core, so only one runs at a time.

That way a model's fitting time includes no other model's work. BLAS is held to one thread
meanwhile: its idle threads would spin against ours, and its sums would depend on their number.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import scipy.linalg  # noqa: F401  # It brings its own BLAS, which the limit must cover.

from clicklens.threads import cores, one_blas_thread

Piece = TypeVar("Piece")
Done = TypeVar("Done")

_turn = threading.RLock()


@contextmanager
def own_turn() -> Iterator[None]:
    with _turn, one_blas_thread():
        yield


def on_every_core(work: Callable[[Piece], Done], pieces: Iterable[Piece]) -> Iterator[Done]:
    """The results in order. Keep the pieces small: Ctrl-C waits for those that have begun."""
    with own_turn(), ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, pieces)
