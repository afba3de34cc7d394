"""Small dense linear algebra.

BLAS could do all this, but its own threads would compete with ours, and its rounding changes with
their number.
"""

import numpy as np

from clicklens.optim.arrays import Floats, Mask
from clicklens.threads import kernel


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
