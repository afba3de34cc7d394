"""The unpenalised objective, loss(X @ coef + intercept + offset), over the course of one fit."""

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim.algebra import dot
from clicklens.optim.arrays import Floats, Indices, vector
from clicklens.optim.baseline import State, baseline_of
from clicklens.optim.curvature import Curvature
from clicklens.optim.design import Design
from clicklens.optim.losses import Loss, LossTerms

# A slow fit is a sign of a poor Hessian estimate. It is measured again, at growing intervals and
# with growing effort.
_FIRST_INTERVAL = 15
_EVALUATIONS_PER_EFFORT = 50


class Problem:
    def __init__(self, design: Design, loss: Loss, offset: ArrayLike | None) -> None:
        if design.shape[0] != len(loss):
            raise ValueError(f"X has {design.shape[0]} rows, but there are {len(loss)} labels")
        if not dot(loss.weights, loss.views) > 0:
            raise ValueError("there is nothing to fit: no row has a positive weight")
        self.design, self._loss = design, loss
        offset = vector("offset", 0 if offset is None else offset, len(loss))
        self.baseline = baseline_of(design, loss, offset)
        self.curvature = self.baseline.curvature
        # A constant column only repeats the intercept, and keeps a coefficient of zero.
        self.varies = self.curvature.diagonal > 0
        self.evaluations = self._measured_at = 0

    def terms(self, columns: Indices, coef: Floats, intercept: float) -> LossTerms:
        """The loss with these coefficients in these columns, and zeros in the others."""
        self.evaluations += 1
        logits = self.baseline.offset + intercept
        self.design.add_product(columns, coef, logits)
        return self._loss.terms(logits)

    def update_curvature(self, state: State) -> None:
        by_row = state.terms.curvatures
        interval = max(_FIRST_INTERVAL, self._measured_at // 4)
        if self.evaluations - self._measured_at >= interval or self.curvature.is_stale(by_row):
            least = 1e-14 * self.baseline.curvature.diagonal
            effort = 1 + self.evaluations // _EVALUATIONS_PER_EFFORT
            self.curvature = Curvature.measure(self.design, by_row, least, effort)
            self._measured_at = self.evaluations

    def resume(self, result: object, coef: Floats, intercept: float) -> State:
        """The state at an earlier result, which is cached if the last fit began or ended there."""
        self.curvature = self.baseline.curvature_after.get(result, self.curvature)
        coef = coef * self.varies
        for state in self.baseline.recent:
            if intercept == state.intercept and np.array_equal(coef, state.coef):
                return state
        columns = np.arange(len(coef))
        terms = self.terms(columns, coef, intercept)
        return State(coef, intercept, terms, self.design.column_sums(columns, terms.slopes))

    def remember(self, result: object, first: State, last: State) -> None:
        self.baseline.recent = first, last
        self.baseline.curvature_after[result] = self.curvature
