"""The array types of the solver, and the check that turns a caller's numbers into one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]


def vector(
    name: str,
    numbers: ArrayLike,
    length: int | None = None,
    *,
    low: float = -np.inf,
    high: float = np.inf,
) -> Floats:
    """A copy of `numbers`, finite and within bounds. One number is repeated to `length`."""
    try:
        given = np.array(numbers, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if given.ndim == 0 and length is not None:
        return np.full(length, vector(name, given[None], low=low, high=high)[0])
    if given.ndim != 1 or length not in (None, len(given)):
        wanted = "be one-dimensional" if length is None else f"be one number or {length} of them"
        raise ValueError(f"{name} must {wanted}, but has shape {given.shape}")
    is_valid = np.isfinite(given) & (given >= low) & (given <= high)
    if not is_valid.all():
        bounds = "" if low == -np.inf else f" and in [{low:g}, {high:g}]"
        first = is_valid.argmin()
        raise ValueError(f"{name} must be finite{bounds}, but entry {first} is {given[first]:g}")
    return given
