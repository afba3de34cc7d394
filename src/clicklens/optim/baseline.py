"""The intercept-only fit, from which every penalty starts, kept for as long as it can be reused."""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from clicklens.optim.algebra import dot
from clicklens.optim.arrays import Floats
from clicklens.optim.curvature import Curvature
from clicklens.optim.design import Design
from clicklens.optim.losses import Loss, LossTerms

_NEWTON_STEPS = 100


@dataclass(frozen=True)
class State:
    """The loss and its gradient at some coefficients, which are in stored order."""

    coef: Floats
    intercept: float
    terms: LossTerms
    gradient: Floats


@dataclass
class Baseline:
    """A cached fit. It holds no reference to its design or loss, so it is freed with either."""

    offset: Floats
    state: State
    curvature: Curvature
    # Kept for warm starts: the last fit's first and final states, and each result's curvature.
    recent: tuple[State, ...] = ()
    curvature_after: WeakKeyDictionary[object, Curvature] = field(default_factory=WeakKeyDictionary)


_baselines: WeakKeyDictionary[Design, WeakKeyDictionary[Loss, Baseline]] = WeakKeyDictionary()


def baseline_of(design: Design, loss: Loss, offset: Floats) -> Baseline:
    by_loss = _baselines.setdefault(design, WeakKeyDictionary())
    baseline = by_loss.get(loss)
    if baseline is None or not np.array_equal(baseline.offset, offset):
        intercept, terms = _fit_intercept(loss, offset)
        gradient = design.column_sums(np.arange(design.shape[1]), terms.slopes)
        state = State(np.zeros(len(gradient)), intercept, terms, gradient)
        curvature = Curvature.measure(design, terms.curvatures)
        baseline = by_loss[loss] = Baseline(offset, state, curvature)
    return baseline


def _fit_intercept(loss: Loss, offset: Floats) -> tuple[float, LossTerms]:
    """Newton's method from the overall rate, which is the answer for a plain binomial loss."""
    rate = dot(loss.weights, loss.clicks) / dot(loss.weights, loss.views)
    rate = min(max(rate, 1e-15), 1 - 1e-15)
    intercept, step = math.log(rate / (1 - rate)) - float(offset.mean()), 0.0
    for _ in range(_NEWTON_STEPS):
        # Logistic curvature grows at most e-fold for each unit of logit, so this cannot overshoot.
        intercept -= math.copysign(math.log1p(abs(step)), step)
        terms = loss.terms(offset + intercept)
        step = terms.slopes.sum() / terms.curvatures.sum()
        if abs(step) < 1e-9:
            break
    return intercept, terms
