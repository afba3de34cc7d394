"""OWL-QN (Andrew and Gao 2007): L-BFGS for f(x) + Σ l1 |x|, one orthant at a time.

Within an orthant the penalty is linear and the objective smooth. Each iteration picks the orthant
that the pseudo-gradient points into, takes a quasi-Newton direction there, and searches along it,
stopping at zero any coordinate that would cross. With l1 = 0 there is no orthant: it is L-BFGS.

Stopping one of several correlated coordinates spoils the step of the others. So the
preconditioner first predicts which will end at zero, and the direction allows for them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clicklens.optim.algebra import dot, masked, project
from clicklens.optim.arrays import Floats
from clicklens.optim.lbfgs import Memory
from clicklens.optim.preconditioner import Preconditioner

ROUNDING = 1e-14  # a relative change of the objective that may be noise
_SUFFICIENT_DECREASE = 1e-4
_QUASI_NEWTON_TRIES, _FALLBACK_TRIES = 3, 40


@dataclass(frozen=True)
class Point:
    """The smooth part f of the objective, evaluated at x."""

    x: Floats
    value: float
    gradient: Floats


class Owlqn:
    """A descent under way. `decrement` estimates twice the distance to the least objective."""

    def __init__(
        self,
        evaluate: Callable[[Floats], Point],
        start: Point,
        l1: Floats,
        preconditioner: Preconditioner,
    ) -> None:
        self._evaluate, self._l1, self._preconditioner = evaluate, l1, preconditioner
        self._memory = Memory(preconditioner)
        self._move_to(start)

    def step(self) -> bool:
        """One iteration. False if no lower point was found."""
        point = self._search(self._direction, _QUASI_NEWTON_TRIES)
        point = point or self._search(self._fallback, _FALLBACK_TRIES)
        if point is None:
            return False
        self._memory.add(point.x - self.point.x, point.gradient - self.point.gradient)
        self._move_to(point)
        return True

    def _move_to(self, point: Point) -> None:
        self.point, self.objective = point, self._objective(point)
        # The orthant is the sign of x, and at zero the side that the gradient points away from.
        side = point.x - masked(point.gradient, point.x == 0)
        self._orthant = masked(np.copysign(1.0, side), self._l1 > 0)
        # This equals the pseudo-gradient, except at coordinates that the penalty keeps at zero.
        self._slope = point.gradient + self._l1 * self._orthant

        predicted = self._preconditioner.orthant_minimum(point.x, self._slope, self._orthant)
        is_free = (predicted != 0) | (self._orthant == 0)
        to_zero = masked(-point.x, ~is_free)
        slope_there = self._preconditioner.add_coupling(self._slope, +1, to_zero, is_free)
        self._direction = to_zero - self._memory.solve(slope_there, is_free)
        self._fallback = predicted - point.x
        self.decrement = max(-dot(self._slope, self._direction), -dot(self._slope, self._fallback))

    def _objective(self, point: Point) -> float:
        return point.value + dot(self._l1, np.abs(point.x))

    def _search(self, direction: Floats, tries: int) -> Point | None:
        """Backtrack until a point, projected on the orthant, meets the Armijo condition."""
        length = 1.0
        for _ in range(tries):
            x = project(self.point.x + length * direction, self._orthant)
            expected = -dot(self._slope, x - self.point.x)
            if not expected > 0:
                return None
            point = self._evaluate(x)
            gained = self.objective - self._objective(point)
            if gained >= _SUFFICIENT_DECREASE * expected - ROUNDING * abs(self.objective):
                return point
            # Quadratic interpolation, limited to between a tenth and a half of the step.
            shrink = expected / (2 * (expected - gained)) if math.isfinite(gained) else 0.0
            length *= min(max(shrink, 0.1), 0.5)
        return None
