import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit

from clicklens.optim import fit_logistic

pytestmark = pytest.mark.filterwarnings("ignore:fit_logistic found the data separable")


def has_separating_direction(X, y):
    """The definition, as a linear program: no row's margin falls, and some row's grows."""
    scaled = X / np.abs(X).max(axis=0).clip(1e-30)
    signed = np.c_[np.ones(len(X)), scaled] * (2 * y - 1)[:, None]
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(X)), bounds=(-1, 1))
    return -best.fun > 1e-5


@pytest.mark.parametrize("kind", ["normal", "rare words", "outliers"])
def test_it_agrees_with_a_linear_program(kind):
    verdicts = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        shape = random.choice([30, 300]), random.choice([2, 10])
        X = {
            "normal": random.normal(size=shape),
            "rare words": (random.random(shape) < 0.04) * 1.0,
            "outliers": random.standard_cauchy(shape),
        }[kind]
        y = (random.random(len(X)) < expit(X @ random.normal(size=shape[1]) * 2)) * 1.0
        verdicts.append(has_separating_direction(X, y))
        result = fit_logistic(X, y, tol=random.choice([1e-2, 3e-5, 1e-9]))
        assert (result.reason == "separable") == verdicts[-1], seed
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("penalty", "reason"),
    [({"l1": 0.1}, "converged"), ({"l2": [1, 0]}, "converged"), ({"l2": [0, 1]}, "separable")],
)
def test_only_a_column_without_a_penalty_separates(penalty, reason):
    X = np.random.default_rng(0).normal(size=(200, 2))
    assert fit_logistic(X, X[:, 0] > 0, **penalty).reason == reason
