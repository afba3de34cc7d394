"""Fitting: rounds of OWL-QN on a working set of columns, until it is optimal in all of them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim.arrays import Floats, vector
from clicklens.optim.design import Design
from clicklens.optim.losses import Loss
from clicklens.optim.owlqn import ROUNDING, Owlqn
from clicklens.optim.problem import Problem
from clicklens.optim.working_set import WorkingSet

Reason = Literal["converged", "max_iterations", "stalled", "separable"]

TOL = 3e-5
_LEAST_TOL = 1e-10
# A round ends when its decrement has fallen by this factor, or after this many iterations.
_ROUND_PROGRESS, _ROUND_ITERATIONS = 1e-3, 30


@dataclass(frozen=True, eq=False)
class Result:
    """A fitted model. `stalled` means that rounding ended the descent short of the tolerance."""

    coef: Floats
    intercept: float
    objective: float
    reason: Reason
    iterations: int
    evaluations: int


def fit(
    design: Design,
    loss: Loss,
    *,
    l1: ArrayLike = 0.0,
    l2: ArrayLike = 0.0,
    offset: ArrayLike | None = None,
    start: Result | None = None,
    tol: float = TOL,
    max_iterations: int = 10_000,
) -> Result:
    """Minimise loss(X @ coef + intercept + offset) + Σ l1 |coef| + Σ l2/2 coef².

    The descent stops once the pseudo-gradient, in the norm of the inverse Hessian, is below
    tol √objective. The objective is then within about tol²/2 of its minimum, relatively.

    What does not depend on the penalty is kept for as long as `design` and `loss` live. Along a
    path of penalties pass the same two, and the previous result as `start`.
    """
    l1 = vector("l1", l1, design.shape[1], low=0)[design.order]
    l2 = vector("l2", l2, design.shape[1], low=0)[design.order]
    if not tol >= 0:
        raise ValueError(f"tol must be 0 or more, but is {tol}")
    problem = Problem(design, loss, offset)
    state = first = problem.baseline.state
    if start is not None:
        coef = vector("start.coef", start.coef, design.shape[1])[design.order]
        state = first = problem.resume(start, coef, start.intercept)
    # Separable data has a minimum of zero, which no relative tolerance would ever reach.
    rule = _StoppingRule(tol, max_iterations, least_objective=1e-10 * loss.weights.sum())

    while True:
        problem.update_curvature(state)
        working_set = WorkingSet(problem, state, l1, l2)
        descent = working_set.descent()
        if reason := rule.reason_to_stop(descent):
            break
        rule.run_round(descent)
        state = working_set.state(descent.point.x)

    coef, objective = design.restore(state.coef), descent.objective
    result = Result(coef, state.intercept, objective, reason, rule.iterations, problem.evaluations)
    problem.remember(result, first, state)
    return result


def max_penalty(design: Design, loss: Loss, offset: ArrayLike | None = None) -> Floats:
    """Each column's |gradient| at the intercept-only fit. With l1 at least this, coef is zero."""
    return design.restore(np.abs(Problem(design, loss, offset).baseline.state.gradient))


@dataclass
class _StoppingRule:
    """When a round ends, and when the fit does."""

    tol: float
    max_iterations: int
    least_objective: float
    iterations: int = 0
    objective_before_round: float = math.inf

    def reason_to_stop(self, descent: Owlqn) -> Reason | None:
        if self._gap(descent) <= max(self.tol, _LEAST_TOL) ** 2:
            return "converged"
        if descent.objective >= self.objective_before_round:
            return "converged" if self._gap(descent) <= 100 * ROUNDING else "stalled"
        return "max_iterations" if self.iterations >= self.max_iterations else None

    def run_round(self, descent: Owlqn) -> None:
        self.objective_before_round = descent.objective
        enough = max(self.tol**2 / 2, _ROUND_PROGRESS * self._gap(descent))
        last = min(self.iterations + _ROUND_ITERATIONS, self.max_iterations)
        while self.iterations < last and self._gap(descent) > enough and descent.step():
            self.iterations += 1

    def _gap(self, descent: Owlqn) -> float:
        return descent.decrement / max(descent.objective, self.least_objective)
