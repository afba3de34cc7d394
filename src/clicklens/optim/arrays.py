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
    has_right_shape = given.ndim == 1 if length is None else given.shape in ((), (length,))
    if not has_right_shape:
        wanted = "one-dimensional" if length is None else f"one number or {length} of them"
        raise ValueError(f"{name} must be {wanted}, but has shape {given.shape}")
    is_valid = np.isfinite(given) & (given >= low) & (given <= high)
    if not is_valid.all():
        first = is_valid.argmin()
        fault = f"entry {first} is {given[first]:g}" if given.ndim else f"is {given:g}"
        raise ValueError(f"{name} must be finite{_bounds(low, high)}, but {fault}")
    return given if given.ndim else np.full(length or 0, given)


def _bounds(low: float, high: float) -> str:
    if high < np.inf:
        return f" and from {low:g} to {high:g}"
    return f" and at least {low:g}" if low > -np.inf else ""
