"""The quadratic model that a curvature estimate gives for one working set."""

import numpy as np

from clicklens.optim import algebra
from clicklens.optim.arrays import Floats, Indices, Mask
from clicklens.optim.curvature import Curvature

_DAMPING = 1e-9  # keeps the block invertible when columns are collinear
_SWEEPS = 30
_ROUNDS = 10


class Preconditioner:
    """The Hessian estimate B in the intercept and then `columns`, the L2 penalty included."""

    def __init__(self, curvature: Curvature, columns: Indices, l2: Floats) -> None:
        self._diagonal = np.append(curvature.total, curvature.diagonal[columns] + l2)
        coupled = columns[columns < len(curvature.block)]
        self._head = slice(1, 1 + len(coupled))
        self._block = _submatrix(curvature.block, coupled)
        np.fill_diagonal(self._block, self._block.diagonal() * (1 + _DAMPING) + l2[: len(coupled)])
        self._factored: Mask | None = None
        self._factor = self._block

    def add_coupling(self, vector: Floats, step: Floats, is_free: Mask) -> Floats:
        """vector + B @ (the fixed part of step), in the free coordinates, and 0 in the others."""
        total: Floats = vector * is_free
        head = self._head
        fixed_step = step[head] * ~is_free[head]
        if fixed_step.any():
            total[head] += self._block_times(fixed_step) * is_free[head]
        return total

    def solve(self, vector: Floats, is_free: Mask) -> Floats:
        """The solution of B x = vector in the free coordinates, with the others held at 0."""
        solution: Floats = vector / self._diagonal * is_free
        solution[self._head] = self._block_solve(vector[self._head], is_free[self._head])
        return solution

    def orthant_minimum(self, x: Floats, slope: Floats, orthant: Floats) -> Floats:
        """Where the model, which has this slope at x, is least within the orthant."""
        minimum = x - slope / self._diagonal
        minimum[minimum * orthant < 0] = 0.0
        head = self._head
        minimum[head] = self._block_minimum(x[head].copy(), slope[head].copy(), orthant[head])
        return minimum

    def _block_minimum(self, x: Floats, slope: Floats, orthant: Floats) -> Floats:
        """Coordinate descent finds most zeros; Newton steps cross the valleys where it crawls."""
        for _ in range(_ROUNDS):
            algebra.descend_in_orthant(self._block, slope, orthant, x, _SWEEPS)
            is_free = (x != 0) | (orthant == 0)
            step = -self._block_solve(slope, is_free)
            crossing = np.flatnonzero((x + step) * orthant < 0)
            if len(crossing):
                first = crossing[(x[crossing] / step[crossing]).argmax()]
                step *= -x[first] / step[first]
                step[first] = -x[first]
            x += step
            slope += self._block_times(step)
            if len(crossing) == 0 and not (slope * orthant < 0)[~is_free].any():
                break
        return x

    def _block_times(self, vector: Floats) -> Floats:
        return np.asarray(np.einsum("ij,j->i", self._block, vector))

    def _block_solve(self, vector: Floats, is_free: Mask) -> Floats:
        if self._factored is None or not np.array_equal(is_free, self._factored):
            self._factored = is_free
            self._factor = _submatrix(self._block, np.flatnonzero(is_free))
            algebra.factorise(self._factor)
        free_part, solution = vector[is_free], np.zeros(len(vector))
        algebra.substitute(self._factor, free_part)
        solution[is_free] = free_part
        return solution


def _submatrix(matrix: Floats, kept: Indices) -> Floats:
    return matrix.take(kept, axis=0).take(kept, axis=1)
