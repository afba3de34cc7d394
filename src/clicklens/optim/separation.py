"""Whether the loss falls for ever along some direction, so that no finite minimum exists.

That is so if the columns without a penalty separate some rows of label 0 from those of label 1.
The solver stops when what is left to gain is below its tolerance, and the logits of those rows are
then arbitrary: a tighter tolerance pushes them further out, while a true minimum stays where it is.
"""

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim.arrays import vector
from clicklens.optim.design import Design
from clicklens.optim.losses import CrossEntropy
from clicklens.optim.solver import TOL, Result, fit

_TIGHT_TOL = 1e-8
_CERTAIN = 1e3 * TOL**2  # as a share of the objective, a row's loss that the solver hardly sees


def is_separable(
    design: Design, loss: CrossEntropy, result: Result, l1: ArrayLike, l2: ArrayLike, tol: float
) -> bool:
    is_free = vector("l1", l1, design.shape[1]) + vector("l2", l2, design.shape[1]) == 0
    labels = loss.clicks[loss.weights > 0]
    if labels.max() == 0 or labels.min() == 1:
        return True  # the intercept has no penalty
    if not is_free.any():
        return False
    sides = (loss.clicks == 1).astype(float) - (loss.clicks == 0)
    margins = sides * design.logits(result.coef * is_free, result.intercept)
    if (margins[loss.weights > 0] > 0).all():
        return True

    usual = result if tol == TOL else fit(design, loss, l1=l1, l2=l2)
    logits = design.logits(usual.coef, usual.intercept)
    is_certain = (loss.weights > 0) & (loss.values(logits) < _CERTAIN * usual.objective)
    is_certain &= sides * logits > 5
    if not is_certain.any():
        return False
    tight = fit(design, loss, l1=l1, l2=l2, start=usual, tol=_TIGHT_TOL)
    growth = sides * (design.logits(tight.coef, tight.intercept) - logits)
    return bool(np.any(is_certain & (growth > 1 + 0.02 * np.abs(logits))))
