"""The contestants of the solver benchmark.

Each takes a problem, lays the matrix out as it likes, and returns the function that is timed:
from a tolerance in its own terms to the coefficients and the intercept.
"""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from benchmarks.solver_problems import Problem
from clicklens.optim import Design, fit_logistic
from clicklens.threads import cores

Solve = Callable[[float], tuple[np.ndarray, float]]


@dataclass(frozen=True)
class Solver:
    prepare: Callable[[Problem], Solve]
    loosest: float
    """Where the search for a tolerance starts. Each further try divides it by `step`."""
    step: float


def clicklens(problem: Problem) -> Solve:
    design = Design(problem.dense, problem.sparse)

    def solve(tol):
        result = fit_logistic(design, problem.y, weights=problem.weights, l1=problem.l1, tol=tol)
        return result.coef, result.intercept

    return solve


def adelie(problem: Problem, threads: int) -> Solve:
    """At its fastest: in float32, the dense block apart, and down a path of three penalties."""
    # By default its import pins this thread to one core, and with it every other solver.
    os.environ.setdefault("OMP_PROC_BIND", "false")
    import adelie as ad

    matrix = ad.matrix.sparse(problem.sparse.astype(np.float32), n_threads=threads)
    if problem.dense.size:
        dense = ad.matrix.dense(problem.dense.astype(np.float32), n_threads=threads)
        matrix = ad.matrix.concatenate([dense, matrix], axis=1, n_threads=threads)
    total = problem.weights.sum()
    y, weights = problem.y.astype(np.float32), (problem.weights / total).astype(np.float32)
    path = np.geomspace(100, 1, 4)[1:] * problem.l1 / total

    def solve(tol):
        state = ad.grpnet(
            matrix,
            ad.glm.binomial(y, weights=weights),
            lmda_path=path.astype(np.float32),
            tol=tol,
            irls_tol=tol,
            early_exit=False,
            progress_bar=False,
            n_threads=threads,
        )
        return state.betas[-1].toarray().ravel(), state.intercepts[-1]

    return solve


def liblbfgs(problem: Problem) -> Solve:
    """The reference OWL-QN, with the loss in NumPy and SciPy."""
    from lbfgs import fmin_lbfgs

    def loss(x, gradient):
        logits = problem.logits(x[1:], x[0])
        slopes = problem.weights * (expit(logits) - problem.y)
        gradient[0], gradient[1:] = slopes.sum(), problem.column_sums(slopes)
        return problem.loss(logits)

    def solve(tol):
        start = np.zeros(1 + problem.dense.shape[1] + problem.sparse.shape[1])
        options = {"line_search": "wolfe", "m": 10, "epsilon": tol * problem.l1}
        x = fmin_lbfgs(loss, start, orthantwise_c=problem.l1, orthantwise_start=1, **options)
        return x[1:], x[0]

    return solve


def liblinear(problem: Problem) -> Solve:
    """It knows only 0/1 labels, so a rate is two weighted rows. A wide intercept column escapes
    nearly all of the penalty."""
    from sklearn.linear_model import LogisticRegression

    weights = np.append(problem.weights * problem.y, problem.weights * (1 - problem.y))
    (kept,) = weights.nonzero()
    matrix, labels = problem.matrix().tocsr()[kept % len(problem.y)], kept < len(problem.y)

    def solve(tol):
        options = {"solver": "liblinear", "intercept_scaling": 1e3, "random_state": 0}
        model = LogisticRegression(C=1 / problem.l1, l1_ratio=1, tol=tol, **options)
        model.fit(matrix, labels, weights[kept])
        return model.coef_[0], model.intercept_[0]

    return solve


def glum(problem: Problem) -> Solve:
    import tabmat
    from glum import GeneralizedLinearRegressor

    matrix = tabmat.from_csc(problem.matrix())

    def solve(tol):
        alpha = problem.l1 / problem.weights.sum()
        model = GeneralizedLinearRegressor(
            family="binomial", alpha=alpha, l1_ratio=1, gradient_tol=tol
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(matrix, problem.y, problem.weights)
        return model.coef_, model.intercept_

    return solve


OURS = Solver(clicklens, 6e-3, 2)
PEERS = {
    "adelie": Solver(lambda problem: adelie(problem, 1), 1e-4, 3),
    "adelie-threaded": Solver(lambda problem: adelie(problem, cores()), 1e-4, 3),
    "liblbfgs": Solver(liblbfgs, 1e-1, 2),
    "liblinear": Solver(liblinear, 1e-4, 3),
    "glum": Solver(glum, 2e-4, 5),
}
