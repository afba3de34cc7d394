"""Names for the array types, and the few operations on them that every module needs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from clicklens.threads import cores

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # scipy.sparse.csr_array, which ships no types

S = TypeVar("S")
T = TypeVar("T")

# A fixed size keeps memory flat, and results independent of the number of threads.
BLOCK_ROWS = 25_000
_WIDEST_LOGIT = 30.0


def ratio(top: Any, bottom: Any) -> Floats:
    """`top / bottom`, and 0 where `bottom` is 0."""
    zeros = np.zeros(np.broadcast(top, bottom).shape)
    result: Floats = np.divide(top, bottom, out=zeros, where=np.not_equal(bottom, 0))
    return result


def logistic(logits: Floats) -> Floats:
    """The chances that these logits stand for, kept strictly between 0 and 1."""
    chances: Floats = expit(np.minimum(np.maximum(logits, -_WIDEST_LOGIT), _WIDEST_LOGIT))
    return chances


def blocks(rows: int) -> list[slice]:
    """Slices that cover `rows` rows; one even when there are none."""
    return [slice(at, min(at + BLOCK_ROWS, rows)) for at in range(0, max(rows, 1), BLOCK_ROWS)]


def in_threads(work: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Map in order over the cores. NumPy, SciPy and Arrow release the interpreter's lock."""
    if len(items) == 1 or cores() == 1:  # starting a thread takes longer than a few ads do
        return list(map(work, items))
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
