"""Penalised logistic regression by OWL-QN, which is L-BFGS where there is no L1 penalty.

`fit_logistic` is the simple entry point. Code that fits many models prepares a `Design` and
a `Loss` once, and calls `fit` for each penalty.
"""

from clicklens.optim.design import Design
from clicklens.optim.logistic import fit_logistic
from clicklens.optim.losses import Binomial, CrossEntropy, Loss, TruncatedBinomial, truncated_rate
from clicklens.optim.solver import Result, fit, max_penalty

__all__ = [
    "Binomial",
    "CrossEntropy",
    "Design",
    "Loss",
    "Result",
    "TruncatedBinomial",
    "fit",
    "fit_logistic",
    "max_penalty",
    "truncated_rate",
]
