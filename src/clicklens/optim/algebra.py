"""Small dense linear algebra.

BLAS could do all this, but its own threads would compete with ours, and its rounding changes with
their number.
"""

import math

import numpy as np
from numba import prange

from clicklens.optim.arrays import Floats
from clicklens.threads import kernel, parallel_kernel

_RUN = 512


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


def gram(vectors: Floats) -> Floats:
    """vectors @ vectors.T"""
    lower = np.zeros((len(vectors), len(vectors)))
    _add_lower_gram(vectors, lower)
    return np.tril(lower) + np.tril(lower, -1).T


@parallel_kernel
def _add_lower_gram(vectors: Floats, lower: Floats) -> None:
    bands = -(-len(vectors) // 4)
    for turn in prange(bands):
        # Short and long bands of the triangle alternate, so that threads get equal shares.
        band = turn // 2 if turn % 2 else bands - 1 - turn // 2
        _add_gram_band(vectors, 4 * int(band), lower)


@kernel
def _add_gram_band(vectors: Floats, top: int, lower: Floats) -> None:
    """Four rows of the product at once: they stay in cache while the other vectors stream by."""
    last = len(vectors) - 1
    band = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
    for start in range(0, vectors.shape[1], _RUN):
        run = slice(start, start + _RUN)
        a, b = vectors[band[0], run], vectors[band[1], run]
        c, d = vectors[band[2], run], vectors[band[3], run]
        for j in range(band[3] + 1):
            other = vectors[j, run]
            with_a = with_b = with_c = with_d = 0.0
            for k in range(len(other)):
                with_a += a[k] * other[k]
                with_b += b[k] * other[k]
                with_c += c[k] * other[k]
                with_d += d[k] * other[k]
            sums = with_a, with_b, with_c, with_d
            for i in range(top, band[3] + 1):
                lower[i, j] += sums[i - top]


@kernel
def factorise(matrix: Floats) -> None:
    """Overwrite the lower triangle of a positive definite matrix with its Cholesky factor."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j] - dot(matrix[i, :j], matrix[j, :j])
            matrix[i, j] = math.sqrt(rest) if i == j else rest / matrix[j, j]


@kernel
def substitute(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with the solution x of L Lᵀ x = vector, for a Cholesky factor L."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(factor[i, :i], vector[:i])) / factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        solved = vector[i] = vector[i] / factor[i, i]
        for j in range(i):
            vector[j] -= solved * factor[i, j]


@kernel
def descend_in_orthant(
    matrix: Floats, gradient: Floats, orthant: Floats, point: Floats, sweeps: int
) -> None:
    """Move `point` towards the minimum of a quadratic over an orthant, a coordinate at a time.

    `matrix` is the Hessian, and `gradient` follows the point. A coordinate whose orthant is 0 may
    take either sign.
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
