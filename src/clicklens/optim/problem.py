"""A design and a loss, and all that follows from them whatever the penalty."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim.algebra import dot
from clicklens.optim.arrays import Floats, Indices, vector
from clicklens.optim.curvature import Curvature
from clicklens.optim.design import Design
from clicklens.optim.losses import Loss, Terms

_NEWTON_STEPS = 100
# Rows that are fitted perfectly have no curvature left. They keep this share of their weight.
_LEAST_CURVATURE = 1e-14


@dataclass(frozen=True)
class State:
    """The loss and its gradient at some coefficients, which are in stored order."""

    coef: Floats
    intercept: float
    terms: Terms
    gradient: Floats


@dataclass
class _Known:
    """What is kept between fits. It refers to neither design nor loss, and ends with either."""

    offset: Floats
    baseline: State
    curvature: Curvature
    latest: State
    curvature_after: WeakKeyDictionary[object, Curvature]


_known: WeakKeyDictionary[Design, WeakKeyDictionary[Loss, _Known]] = WeakKeyDictionary()


class Problem:
    """The unpenalised objective: loss(X @ coef + intercept + offset)."""

    def __init__(self, design: Design, loss: Loss, offset: ArrayLike | None) -> None:
        if design.shape[0] != len(loss):
            raise ValueError(f"X has {design.shape[0]} rows, but there are {len(loss)} labels")
        if not dot(loss.weights, loss.views) > 0:
            raise ValueError("there is nothing to fit: no row has a positive weight")
        self.design, self.loss, self.evaluations = design, loss, 0
        self.offset = vector("offset", 0 if offset is None else offset, len(loss))
        by_loss = _known.setdefault(design, WeakKeyDictionary())
        known = by_loss.get(loss)
        if known is None or not np.array_equal(known.offset, self.offset):
            baseline = self._fit_intercept()
            curvature = Curvature.measure(design, self._row_curvatures(baseline))
            known = _Known(self.offset, baseline, curvature, baseline, WeakKeyDictionary())
            by_loss[loss] = known
        self.known = known
        # A constant column only repeats the intercept, and keeps a coefficient of zero.
        self.varies = known.curvature.diagonal > 0

    def terms(self, columns: Indices, coef: Floats, intercept: float) -> Terms:
        self.evaluations += 1
        logits = self.offset + intercept
        self.design.add_product(columns, coef, logits)
        return self.loss.terms(logits)

    def state(self, coef: Floats, intercept: float) -> State:
        latest = self.known.latest
        if intercept == latest.intercept and np.array_equal(coef, latest.coef):
            return latest
        columns = np.arange(len(coef))
        terms = self.terms(columns, coef, intercept)
        return State(coef, intercept, terms, self.design.column_sums(columns, terms.slopes))

    def refreshed(self, curvature: Curvature, state: State) -> Curvature:
        """`curvature` if it still holds at `state`, or else a new measurement."""
        by_row = self._row_curvatures(state)
        if not curvature.is_stale(by_row):
            return curvature
        least = _LEAST_CURVATURE * self.known.curvature.diagonal
        return Curvature.measure(self.design, by_row, least)

    def _row_curvatures(self, state: State) -> Floats:
        return np.maximum(state.terms.curvatures, _LEAST_CURVATURE * self.loss.weights)

    def _fit_intercept(self) -> State:
        """Newton's method from the overall rate, which is exact for a plain binomial loss."""
        loss, weight = self.loss, self.loss.weights.sum()
        rate = dot(loss.weights, loss.clicks) / dot(loss.weights, loss.views)
        rate = min(max(rate, 1e-15), 1 - 1e-15)
        intercept, step = math.log(rate / (1 - rate)) - float(self.offset.mean()), 0.0
        for _ in range(_NEWTON_STEPS):
            # Curvature grows at most e-fold for each unit of logit, so this never overshoots.
            intercept -= math.copysign(math.log1p(abs(step)), step)
            terms = loss.terms(self.offset + intercept)
            step = terms.slopes.sum() / max(terms.curvatures.sum(), _LEAST_CURVATURE * weight)
            if abs(step) < 1e-9:
                break
        columns = np.arange(self.design.shape[1])
        gradient = self.design.column_sums(columns, terms.slopes)
        return State(np.zeros(len(columns)), intercept, terms, gradient)
