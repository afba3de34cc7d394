import numpy as np
import pytest
from scipy.optimize import approx_fprime

from clicklens.pca import gd, sgd


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    return rng.normal(size=(5, 4)), rng.normal(size=(5, 2)), rng.normal(size=(2, 4))


def finite_differences(loss, point):
    flat = approx_fprime(point.ravel(), lambda values: loss(values.reshape(point.shape)))
    return flat.reshape(point.shape)


def test_full_gradients_match_finite_differences(problem):
    x, z, v = problem
    in_v = finite_differences(lambda v: np.sum((x - z @ v) ** 2), v)
    in_z = finite_differences(lambda z: np.sum((x - z @ v) ** 2), z)
    np.testing.assert_allclose(gd.gradient(x, z, v), in_v, atol=1e-5)
    np.testing.assert_allclose(gd.gradient(x.T, v.T, z.T).T, in_z, atol=1e-5)


def test_a_plain_step_follows_the_gradient_of_one_cell(problem):
    x, z, v = problem
    in_v = finite_differences(lambda v: (x - z @ v)[2, 1] ** 2, v)
    in_z = finite_differences(lambda z: (x - z @ v)[2, 1] ** 2, z)
    new_z, new_vt = z.copy(), v.T.copy()
    sgd.step_on_cells(x, np.array([2 * 4 + 1]), new_z, new_vt, np.full(2, 0.1), np.zeros(x.shape))
    np.testing.assert_allclose(new_z, z - 0.1 * in_z, atol=1e-6)
    np.testing.assert_allclose(new_vt.T, v - 0.1 * in_v, atol=1e-6)


def test_the_noise_left_out_sums_to_zero_over_an_epoch(problem):
    x, z, v = problem
    new_z, new_vt = z.copy(), v.T.copy()
    sgd.step_on_cells(x, np.arange(x.size), new_z, new_vt, np.full(2, 1e-8), x - z @ v)
    np.testing.assert_allclose((v - new_vt.T) / 1e-8, gd.gradient(x, z, v), atol=1e-4)
    np.testing.assert_allclose((z - new_z).T / 1e-8, gd.gradient(x.T, v.T, z.T), atol=1e-4)
