"""Small dense linear algebra.

BLAS could do all this, but its own threads would compete with ours, and its rounding changes with
their number.
"""

import numpy as np
from numba import prange

from clicklens.optim.arrays import Floats, Mask
from clicklens.threads import kernel, parallel_kernel

_RUN = 768  # four stretches of this length stay in the nearest cache


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    """total += factor * vector"""
    for i in range(len(total)):
        total[i] += factor * vector[i]


@kernel
def masked(vector: Floats, mask: Mask) -> Floats:
    """vector * mask"""
    product = np.empty(len(vector))
    for i in range(len(vector)):
        product[i] = vector[i] if mask[i] else 0.0
    return product


def project(x: Floats, orthant: Floats) -> Floats:
    """x with 0 wherever its sign opposes the orthant's. An orthant of 0 admits both signs."""
    return masked(x, x * orthant >= 0)


def gram(vectors: Floats) -> Floats:
    """vectors @ vectors.T"""
    lower = np.zeros((len(vectors), len(vectors)))
    for start in range(0, vectors.shape[1], _RUN):
        _add_lower_gram(vectors, start, start + _RUN, lower)
    return np.tril(lower) + np.tril(lower, -1).T


@parallel_kernel
def _add_lower_gram(vectors: Floats, start: int, stop: int, lower: Floats) -> None:
    """Bands of four rows, so that each number of another vector is loaded once for four sums."""
    bands, last = -(-len(vectors) // 4), len(vectors) - 1
    for turn in prange(bands):
        # Short and long bands of the triangle alternate, so that threads get equal shares.
        top = 4 * (turn // 2 if turn % 2 else bands - 1 - turn // 2)
        bottom = min(top + 3, last)
        a, b = vectors[top, start:stop], vectors[min(top + 1, last), start:stop]
        c, d = vectors[min(top + 2, last), start:stop], vectors[bottom, start:stop]
        for j in range(bottom + 1):
            other = vectors[j, start:stop]
            with_a, with_b, with_c, with_d = 0.0, 0.0, 0.0, 0.0
            for k in range(len(other)):
                with_a += a[k] * other[k]
                with_b += b[k] * other[k]
                with_c += c[k] * other[k]
                with_d += d[k] * other[k]
            sums = with_a, with_b, with_c, with_d
            for i in range(top, bottom + 1):
                lower[i, j] += sums[i - top]


@kernel
def descend_in_orthant(
    matrix: Floats, gradient: Floats, orthant: Floats, point: Floats, sweeps: int
) -> None:
    """Move `point` towards the minimum of a quadratic over an orthant, a coordinate at a time.

    `matrix` is the Hessian, and `gradient` follows the point.
    """
    for _ in range(sweeps):
        for i in range(len(point)):
            moved = point[i] - gradient[i] / matrix[i, i]
            if moved * orthant[i] < 0:
                moved = 0.0
            step = moved - point[i]
            if step != 0:
                point[i] = moved
                for j in range(len(point)):
                    gradient[j] += step * matrix[i, j]
