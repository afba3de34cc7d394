import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from clicklens.optim import Design
from clicklens.optim.algebra import descend_in_orthant, gram
from clicklens.optim.cholesky import Cholesky
from clicklens.optim.curvature import Curvature
from clicklens.optim.lbfgs import Memory
from clicklens.optim.preconditioner import Preconditioner


def positive_definite(random, size, correlation=1.0):
    vectors = random.normal(size=(size, 3 * size)) + correlation * random.normal(size=3 * size)
    return vectors @ vectors.T


def preconditioner_of(block):
    """With a unit curvature for the intercept in front."""
    size = len(block)
    curvature = Curvature(np.ones(1), 1.0, np.zeros(size), block.diagonal(), block)
    return Preconditioner(curvature, np.arange(size), np.zeros(size))


def least_non_negative(matrix, slope_at_zero):
    factor = np.linalg.cholesky(matrix)
    return nnls(factor.T, -np.linalg.solve(factor, slope_at_zero))[0]


@pytest.mark.parametrize("count", [0, 1, 4, 7, 130])
def test_gram(random, count):
    vectors = random.normal(size=(count, 1001))
    assert_allclose(gram(vectors), vectors @ vectors.T, atol=1e-10)


def test_cholesky_follows_its_members(random):
    matrix, vector = positive_definite(random, 25), random.normal(size=25)
    cholesky = Cholesky(matrix)
    for share in [1, 0.9, 0.5, 0.5, 0, 0.8, 0.1, 1]:
        members = random.random(25) < share
        expected = np.zeros(25)
        expected[members] = np.linalg.solve(matrix[np.ix_(members, members)], vector[members])
        assert_allclose(cholesky.solve(vector, members), expected, atol=1e-12)


def test_coordinate_descent_reaches_the_constrained_minimum(random):
    matrix, slope, x = positive_definite(random, 12), random.normal(size=12), np.zeros(12)
    expected = least_non_negative(matrix, slope)
    descend_in_orthant(matrix, slope, np.ones(12), x, 500)
    assert_allclose(x, expected, atol=1e-12)


def test_the_orthant_minimum_is_exact_for_nearly_equal_columns(random):
    matrix, start = positive_definite(random, 30, correlation=30), random.random(30)
    slope_at_zero = -matrix @ random.normal(0.3, 1, 30)
    x, slope = np.append(0, start), np.append(0, slope_at_zero + matrix @ start)
    minimum = preconditioner_of(matrix).orthant_minimum(x, slope, np.append(0, np.ones(30)))
    expected = least_non_negative(matrix, slope_at_zero)
    assert 0 < np.count_nonzero(expected) < 30
    assert_allclose(minimum[1:], expected, atol=1e-4)


def test_two_loops_equal_the_bfgs_update_and_skip_negative_curvature(random):
    hessian, memory = positive_definite(random, 7), Memory(preconditioner_of(np.eye(6)))
    pairs = [(step, hessian @ step) for step in random.normal(size=(4, 7))]
    for step, change in pairs:
        memory.add(step, change)
    memory.add(np.ones(7), -np.ones(7))
    inverse = np.eye(7) * (step @ change) / (change @ change)
    for step, change in pairs:
        mixing = np.eye(7) - np.outer(step, change) / (step @ change)
        inverse = mixing @ inverse @ mixing.T + np.outer(step, step) / (step @ change)
    vector = random.normal(size=7)
    assert_allclose(memory.solve(vector, np.ones(7, bool)), inverse @ vector, rtol=1e-6)


def test_the_sampled_block_is_close_to_the_centred_hessian(random):
    matrix = random.normal(size=(40_000, 5)) + random.normal(3, 1, size=(40_000, 1))
    weights = random.lognormal(0, 1.5, 40_000) * (1 + (matrix[:, 0] > 3))
    centred = matrix - weights @ matrix / weights.sum()
    block = Curvature.measure(Design.of(matrix), weights).block
    assert_allclose(block, centred.T @ (weights[:, None] * centred), rtol=0.1)
