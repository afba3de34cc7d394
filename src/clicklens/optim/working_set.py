"""The objective as a function of the few columns that matter at present.

Under an L1 penalty most coefficients are zero and stay so. Their columns are left unread until
the descent pauses, and then checked in one pass.
"""

import numpy as np

from clicklens.optim.algebra import dot
from clicklens.optim.arrays import Floats
from clicklens.optim.baseline import State
from clicklens.optim.owlqn import Owlqn, Point
from clicklens.optim.preconditioner import Preconditioner
from clicklens.optim.problem import Problem

# A zero coefficient leaves zero once its gradient passes l1. Those that come this close join too.
_NEAR = 0.8


class WorkingSet:
    """Its variables x are the intercept of the centred columns, and then their coefficients."""

    def __init__(self, problem: Problem, state: State, l1: Floats, l2: Floats) -> None:
        means = problem.curvature.means
        centred_gradient = state.gradient - means * state.terms.slopes.sum()
        is_wanted = (state.coef != 0) | (np.abs(centred_gradient) >= _NEAR * l1)
        is_member = is_wanted & problem.varies
        columns = np.flatnonzero(is_member)
        self._problem, self._columns, self._others = problem, columns, np.flatnonzero(~is_member)
        self._l1, self._l2, self._means = l1[columns], l2[columns], means[columns]
        self._terms, self._sums = state.terms, state.gradient[columns]
        coef = state.coef[columns]
        self._x = np.append(state.intercept + dot(self._means, coef), coef)

    def descent(self) -> Owlqn:
        preconditioner = Preconditioner(self._problem.curvature, self._columns, self._l2)
        return Owlqn(self._evaluate, self._point(), np.append(0.0, self._l1), preconditioner)

    def state(self, x: Floats) -> State:
        """The point x with its gradient in every column."""
        if x is not self._x:
            self._evaluate(x)
        design = self._problem.design
        coef, gradient = np.zeros(design.shape[1]), np.empty(design.shape[1])
        coef[self._columns], gradient[self._columns] = x[1:], self._sums
        gradient[self._others] = design.column_sums(self._others, self._terms.slopes)
        return State(coef, self._intercept(x), self._terms, gradient)

    def _intercept(self, x: Floats) -> float:
        return float(x[0]) - dot(self._means, x[1:])

    def _evaluate(self, x: Floats) -> Point:
        self._x = x
        self._terms = self._problem.terms(self._columns, x[1:], self._intercept(x))
        self._sums = self._problem.design.column_sums(self._columns, self._terms.slopes)
        return self._point()

    def _point(self) -> Point:
        shrinkage, total = self._l2 * self._x[1:], self._terms.slopes.sum()
        value = float(self._terms.values.sum()) + dot(shrinkage, self._x[1:]) / 2
        return Point(self._x, value, np.append(total, self._sums - self._means * total + shrinkage))
