"""Solving with a principal submatrix whose members come and go.

Adding or removing one member updates the Cholesky factor in quadratic time, where factorising
afresh would take cubic time.
"""

import math

import numpy as np

from clicklens.optim.algebra import dot
from clicklens.optim.arrays import Floats, Indices, Mask
from clicklens.threads import kernel


class Cholesky:
    """The factor L, with L Lᵀ = matrix[members][:, members], of a positive definite matrix."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix, self._factor = matrix, np.empty(matrix.shape)
        self._is_member = np.zeros(len(matrix), np.bool_)
        self._members = np.empty(0, np.int64)

    def solve(self, vector: Floats, is_member: Mask) -> Floats:
        """The solution of matrix @ x = vector among the given members, with 0 for the others."""
        if not np.array_equal(is_member, self._is_member):
            self._change_members(is_member)
        part, solution = vector[self._members], np.zeros(len(vector))
        _substitute(self._factor, part)
        solution[self._members] = part
        return solution

    def _change_members(self, is_member: Mask) -> None:
        stays, size = is_member[self._members], len(self._members)
        for place in np.flatnonzero(~stays)[::-1]:
            _remove(self._factor, size, place)
            size -= 1
        joining = np.flatnonzero(is_member & ~self._is_member)
        self._members, self._is_member = np.append(self._members[stays], joining), is_member.copy()
        _extend(self._factor, size, self._matrix, self._members)


@kernel
def _extend(factor: Floats, size: int, matrix: Floats, members: Indices) -> None:
    """Compute the rows of the factor from `size` on."""
    for i in range(size, len(members)):
        row, given = factor[i], matrix[members[i]]
        for j in range(i):
            row[j] = (given[members[j]] - dot(row[:j], factor[j, :j])) / factor[j, j]
        # For a column that is collinear with the others, rounding could make this negative.
        own = given[members[i]]
        row[i] = math.sqrt(max(own - dot(row[:i], row[:i]), 1e-14 * own))


@kernel
def _remove(factor: Floats, size: int, place: int) -> None:
    """Close the gap that a row leaves, with Givens rotations to keep the factor triangular."""
    cosines, sines = np.empty(size), np.empty(size)
    for i in range(place, size - 1):
        row, below = factor[i], factor[i + 1]
        for j in range(place):
            row[j] = below[j]
        carried = below[place]
        for j in range(place, i):
            row[j] = cosines[j] * carried + sines[j] * below[j + 1]
            carried = cosines[j] * below[j + 1] - sines[j] * carried
        row[i] = math.hypot(carried, below[i + 1])
        cosines[i], sines[i] = carried / row[i], below[i + 1] / row[i]


@kernel
def _substitute(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with the solution of L Lᵀ x = vector."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(factor[i, :i], vector[:i])) / factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        solved = vector[i] = vector[i] / factor[i, i]
        for j in range(i):
            vector[j] -= solved * factor[i, j]
