"""Fitting: rounds of OWL-QN on a working set of columns, until it is optimal in all of them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim.arrays import Floats, vector
from clicklens.optim.curvature import Curvature
from clicklens.optim.design import Design
from clicklens.optim.losses import Loss
from clicklens.optim.owlqn import ROUNDING, Owlqn
from clicklens.optim.problem import Problem, State
from clicklens.optim.working_set import WorkingSet

Reason = Literal["converged", "max_iterations", "stalled"]

TOL = 1e-4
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
    state, curvature = _starting_point(problem, start)
    # Separable data has a minimum of zero, which no relative tolerance would ever reach.
    least_scale = 1e-10 * loss.weights.sum()

    iterations, previous = 0, math.inf
    while True:
        curvature = problem.refreshed(curvature, state)
        working_set = WorkingSet(problem, state, curvature, l1, l2)
        descent = working_set.descent()
        scale = max(descent.objective, least_scale)
        goal = max(tol**2, ROUNDING**1.5) * scale
        if descent.decrement <= goal:
            reason: Reason = "converged"
        elif descent.objective >= previous:
            reason = "converged" if descent.decrement <= 100 * ROUNDING * scale else "stalled"
        elif iterations >= max_iterations:
            reason = "max_iterations"
        else:
            previous = descent.objective
            iterations += _descend(descent, goal, max_iterations - iterations)
            state = working_set.state(descent.point.x)
            continue
        coef = design.restore(state.coef)
        result = Result(
            coef, state.intercept, descent.objective, reason, iterations, problem.evaluations
        )
        problem.known.latest, problem.known.curvature_after[result] = state, curvature
        return result


def max_penalty(design: Design, loss: Loss, offset: ArrayLike | None = None) -> Floats:
    """Each column's |gradient| at the intercept-only fit. With l1 at least this, coef is zero."""
    return design.restore(np.abs(Problem(design, loss, offset).known.baseline.gradient))


def _starting_point(problem: Problem, start: Result | None) -> tuple[State, Curvature]:
    known, design = problem.known, problem.design
    if start is None:
        return known.baseline, known.curvature
    coef = vector("start.coef", start.coef, design.shape[1])[design.order] * problem.varies
    return problem.state(coef, start.intercept), known.curvature_after.get(start, known.curvature)


def _descend(descent: Owlqn, goal: float, max_iterations: int) -> int:
    """One round. Returns its number of iterations."""
    enough = max(goal / 2, _ROUND_PROGRESS * descent.decrement)
    iterations, limit = 0, min(max_iterations, _ROUND_ITERATIONS)
    while iterations < limit and descent.decrement > enough and descent.step():
        iterations += 1
    return iterations
