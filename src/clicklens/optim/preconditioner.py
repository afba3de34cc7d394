"""The quadratic model that a curvature estimate gives for one working set."""

import numpy as np

from clicklens.optim.algebra import descend_in_orthant, masked, project
from clicklens.optim.arrays import Floats, Indices, Mask
from clicklens.optim.cholesky import Cholesky
from clicklens.optim.curvature import Curvature

_DAMPING = 1e-9  # keeps the block invertible when columns are collinear
_SWEEPS = 10
_NEWTON_STEPS = 200


class Preconditioner:
    """The Hessian estimate B in the intercept and then `columns`, the L2 penalty included."""

    def __init__(self, curvature: Curvature, columns: Indices, l2: Floats) -> None:
        self._diagonal = np.append(curvature.total, curvature.diagonal[columns] + l2)
        coupled = columns[columns < len(curvature.block)]
        self._head = slice(1, 1 + len(coupled))
        self._block = curvature.block.take(coupled, axis=0).take(coupled, axis=1)
        np.fill_diagonal(self._block, self._block.diagonal() * (1 + _DAMPING) + l2[: len(coupled)])
        self._cholesky = Cholesky(self._block)

    def add_coupling(self, vector: Floats, sign: int, step: Floats, is_free: Mask) -> Floats:
        """vector ± B @ (the fixed part of step) in the free coordinates, and 0 in the others."""
        total, head = masked(vector, is_free), self._head
        fixed_step = masked(step[head], ~is_free[head])
        if fixed_step.any():
            total[head] += sign * masked(self._block_times(fixed_step), is_free[head])
        return total

    def solve(self, vector: Floats, is_free: Mask) -> Floats:
        """The solution of B x = vector in the free coordinates, with the others held at 0."""
        solution = masked(vector / self._diagonal, is_free)
        solution[self._head] = self._cholesky.solve(vector[self._head], is_free[self._head])
        return solution

    def orthant_minimum(self, x: Floats, slope: Floats, orthant: Floats) -> Floats:
        """Where the model, which has this slope at x, is least within the orthant."""
        minimum = project(x - slope / self._diagonal, orthant)
        head = self._head
        minimum[head] = self._block_minimum(x[head], slope[head], orthant[head])
        return minimum

    def _block_minimum(self, start: Floats, start_slope: Floats, orthant: Floats) -> Floats:
        """Coordinate descent finds most zeros; Newton steps finish where it converges slowly."""
        x, slope = start.copy(), start_slope.copy()
        descend_in_orthant(self._block, slope, orthant, x, _SWEEPS)
        for _ in range(_NEWTON_STEPS):
            is_free = (x != 0) | (orthant == 0)
            step = -self._cholesky.solve(slope, is_free)
            (crossing,) = ((x + step) * orthant < 0).nonzero()
            if len(crossing):
                # Go as far as the first zero. The free slopes shrink in proportion.
                shares = -x[crossing] / step[crossing]
                x += shares.min() * step
                x[crossing[shares.argmin()]] = 0.0
                slope *= 1 - shares.min()
                continue
            x += step
            slope = start_slope + self._block_times(x - start)
            if not (slope * orthant < 0)[~is_free].any():
                break
            descend_in_orthant(self._block, slope, orthant, x, 1)
        return x

    def _block_times(self, vector: Floats) -> Floats:
        return np.asarray(np.einsum("ij,j->i", self._block, vector))
