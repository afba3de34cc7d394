"""Penalised logistic regression on any matrix."""

import warnings
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from clicklens.optim.design import Design
from clicklens.optim.losses import CrossEntropy
from clicklens.optim.separation import is_separable
from clicklens.optim.solver import TOL, Result, fit


def fit_logistic(
    X: Any,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    l1: ArrayLike = 0.0,
    l2: ArrayLike = 0.0,
    tol: float = TOL,
) -> Result:
    """Minimise Σ weights × cross-entropy + l1 |coef|₁ + l2/2 |coef|², the intercept unpenalised.

    Args:
        X: A dense or SciPy sparse matrix, or a `Design` made from one. Columns need no scaling.
        y: For each row a label or a rate, in [0, 1].
        weights: For each row its weight, such as its number of views.
        l1: One number, or one for each column.
        l2: One number, or one for each column.
        tol: The objective ends within about tol²/2 of its minimum, relatively.

    Raises:
        ValueError: If an argument has the wrong shape, or a value that is missing or out of range.
    """
    loss, design = CrossEntropy(y, weights), X if isinstance(X, Design) else Design.of(X)
    result = fit(design, loss, l1=l1, l2=l2, tol=tol)
    if is_separable(design, loss, result, l1, l2, tol):
        warnings.warn(
            "fit_logistic found the data separable: some labels can be predicted perfectly, so the"
            " loss has no minimum and the size of some coefficients is arbitrary. Set l1 or l2"
            " above 0, and check that y holds both classes",
            RuntimeWarning,
            stacklevel=2,
        )
        return replace(result, reason="separable")
    if result.reason != "converged":
        warnings.warn(
            f"fit_logistic ended short of its tolerance ({result.reason}):"
            " raise l2 or tol, or centre any column whose spread is tiny beside its mean",
            RuntimeWarning,
            stacklevel=2,
        )
    return result
