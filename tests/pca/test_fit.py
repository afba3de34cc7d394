import pickle

import numpy as np
import pytest
from scipy import sparse

from clicklens.errors import ClicklensError
from clicklens.pca import DivergenceError, fit_pca

both_methods = pytest.mark.parametrize("method", ["sgd", "gd"])


def low_rank(rng, shape, noise=0.1):
    signal = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    return signal + noise * rng.normal(size=shape)


def near_tie(rng, shape):
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    strengths = np.full(min(shape), 0.01)
    strengths[:3] = [1, 0.99, 0.98]
    return left * strengths @ right


TABLES = {
    "low rank": low_rank,
    "almost exact": lambda rng, shape: low_rank(rng, shape, noise=1e-7),
    "pure noise": lambda rng, shape: rng.normal(size=shape),
    "mixed units": lambda rng, shape: rng.normal(size=shape) * np.logspace(-3, 3, shape[1]),
    "far from zero": lambda rng, shape: 1000 + rng.normal(size=shape),
    "outliers": lambda rng, shape: rng.standard_cauchy(size=shape),
    "near tie": near_tie,
}


def optimum(table, components, center=True):
    strengths = np.linalg.svd(table - center * table.mean(axis=0), compute_uv=False)
    return np.sum(strengths[components:] ** 2)


def assert_near_optimum(table, components, method, center=True):
    fit = fit_pca(table, components, method=method, center=center)
    assert fit.loss == pytest.approx(optimum(table, components, center), rel=1e-3, abs=0)


@pytest.fixture
def table():
    return low_rank(np.random.default_rng(0), (60, 8)) + 5


@both_methods
@pytest.mark.parametrize("scale", [1e-100, 0.001, 1, 1000, 1e100])
def test_default_steps_reach_the_optimum_at_any_scale(table, scale, method):
    assert_near_optimum(table * scale, 3, method)


@both_methods
@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("shape", "components"), [((150, 5), 2), ((12, 60), 4)])
def test_default_steps_reach_the_optimum_on_any_spectrum(kind, shape, components, method):
    table = TABLES[kind](np.random.default_rng(1), shape)
    assert_near_optimum(table, components, method, center=kind != "far from zero")


@pytest.mark.slow
@both_methods
@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("shape", [(6, 4), (200, 20), (15, 300), (3000, 8), (100, 80)])
@pytest.mark.parametrize("center", [True, False])
def test_sweep_of_shapes_and_ranks(kind, shape, center, method):
    table = TABLES[kind](np.random.default_rng(2), shape)
    for components in (k for k in (1, 3, 7) if k < min(shape)):
        assert_near_optimum(table, components, method, center)


@both_methods
@pytest.mark.parametrize(
    ("shape", "rank", "components"),
    [((2, 2), 2, 1), ((9, 1), 1, 1), ((30, 4), 4, 4), ((4, 30), 4, 4), ((40, 10), 2, 5)],
)
def test_enough_components_leave_no_loss(shape, rank, components, method):
    rng = np.random.default_rng(3)
    table = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    fit = fit_pca(table, components, method=method)
    assert fit.converged
    assert fit.loss < 1e-20 * fit.total
    np.testing.assert_allclose(fit.components @ fit.components.T, np.eye(components), atol=1e-12)


@both_methods
def test_agrees_with_scikit_learn(table, method):
    theirs = pytest.importorskip("sklearn.decomposition").PCA(3).fit(table)
    fit = fit_pca(table, 3, method=method)
    np.testing.assert_allclose(fit.components, theirs.components_, atol=1e-4)
    np.testing.assert_allclose(fit.scores, theirs.transform(table), atol=1e-3)
    np.testing.assert_allclose(fit.explained_variance, theirs.explained_variance_, rtol=1e-6)
    np.testing.assert_allclose(
        fit.explained_variance_ratio, theirs.explained_variance_ratio_, rtol=1e-6
    )


@both_methods
def test_the_loss_is_that_of_the_returned_factors(table, method):
    fit = fit_pca(table, 2, method=method, max_epochs=2)
    assert (fit.epochs, fit.converged) == (2, False)
    assert fit.loss == pytest.approx(np.sum((table - fit.mean - fit.scores @ fit.components) ** 2))
    assert fit.loss <= fit.loss_by_epoch[-1]


def test_gradient_descent_never_raises_the_loss(table):
    losses = fit_pca(table, 5).loss_by_epoch
    assert len(losses) > 10
    assert np.all(np.diff(losses) <= 0)


@both_methods
def test_sparse_and_dense_tables_agree_and_are_left_alone(method):
    table = sparse.random_array((40, 30), density=0.2, rng=0, format="csr")
    dense = table.toarray()
    fits = [fit_pca(each, 3, method=method, center=False) for each in (table, dense)]
    np.testing.assert_allclose(fits[0].components, fits[1].components, atol=1e-8)
    np.testing.assert_array_equal(table.toarray(), dense)
    assert dense.max() > 0.9


def test_a_sparse_table_too_large_to_densify():
    diagonal = np.r_[100.0, 50.0, np.ones(299_998)]
    fit = fit_pca(sparse.diags_array(diagonal), 2, center=False)
    assert fit.loss == pytest.approx(299_998)


@both_methods
@pytest.mark.parametrize("step_size", [1.5, 2.5, 1e6])
def test_a_diverging_step_size_is_named(table, method, step_size):
    with pytest.raises(DivergenceError) as raised:
        fit_pca(table, 3, method=method, step_size=step_size)
    assert f"step size {step_size:g} " in str(raised.value)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@both_methods
def test_a_tiny_step_is_not_taken_for_a_plateau(table, method):
    assert not fit_pca(table, 3, method=method, step_size=1e-12, max_epochs=20).converged


@both_methods
def test_the_seed_decides_the_result(table, method):
    first, again, other = (fit_pca(table, 2, method=method, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.scores, again.scores)
    assert first.loss_by_epoch[0] != other.loss_by_epoch[0]


@pytest.mark.parametrize(
    ("table", "components", "message"),
    [
        ([[1, 2], [3, 5], [4, 4]], 3, "between 1 and 2"),
        ([[1, 2], [3, 5]], 0, "between 1 and 2"),
        ([[1, np.nan], [3, 5]], 1, "finite number"),
        ([[0.1, 0.7]] * 3, 1, "all rows of the table are equal"),
        ([[1e200, 0], [0, 1]], 1, "too large"),
        ([1, 2, 3], 1, "rows and columns"),
    ],
)
def test_a_table_without_an_answer_is_refused(table, components, message):
    with pytest.raises(ClicklensError, match=message):
        fit_pca(table, components)
