import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from clicklens.optim import CrossEntropy, Design, fit_logistic, max_penalty


def objective(X, y, weights, l1, l2, coef, intercept):
    logits = X @ coef + intercept
    loss = weights @ (np.logaddexp(0, logits) - y * logits)
    return loss + np.sum(l1 * np.abs(coef) + l2 / 2 * coef**2)


def glum_objective(X, y, weights, l1, l2):
    each = np.ones(X.shape[1])
    model = pytest.importorskip("glum").GeneralizedLinearRegressor(
        family="binomial",
        alpha=2 / weights.sum(),
        l1_ratio=0.5,
        P1=l1 * each,
        P2=l2 * each,
        gradient_tol=1e-9,
        max_iter=200,
    )
    model.fit(scipy.sparse.csc_matrix(X) if scipy.sparse.issparse(X) else X, y, weights)
    return objective(X, y, weights, l1, l2, model.coef_, model.intercept_)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("l1", "l2"),
    [(0, 0), (0, 30), (0.5, 0), (20, 0), (5, 10), (np.arange(69) % 4 * 8, np.arange(69) % 3 * 5)],
)
def test_the_objective_matches_glum(make_ads, is_sparse, l1, l2):
    ads = make_ads()
    problem = (ads.matrix if is_sparse else ads.matrix.toarray(), ads.rates, ads.views, l1, l2)
    result = fit_logistic(*problem[:2], weights=ads.views, l1=l1, l2=l2)
    ours = objective(*problem, result.coef, result.intercept)
    assert ours == pytest.approx(glum_objective(*problem), rel=1e-7)
    assert result.objective == pytest.approx(ours, rel=1e-12)


def test_the_objective_matches_glum_on_a9a(shared_data):
    from sklearn.datasets import load_svmlight_file

    X, labels = load_svmlight_file(shared_data / "a9a" / "a9a.gz")
    y, weights = (labels > 0).astype(float), np.ones(len(labels))
    result = fit_logistic(X, y, l1=30)
    assert result.objective == pytest.approx(glum_objective(X, y, weights, 30, 0), rel=1e-7)


def test_weights_equal_repeated_rows(make_ads, random):
    ads = make_ads()
    repeats = random.integers(0, 4, len(ads.views))
    rows = np.repeat(np.arange(len(repeats)), repeats)
    weighted = fit_logistic(ads.matrix, ads.rates, weights=repeats, l1=0.3, l2=0.1, tol=1e-9)
    repeated = fit_logistic(ads.matrix[rows], ads.rates[rows], l1=0.3, l2=0.1, tol=1e-9)
    assert np.count_nonzero(weighted.coef) > 20
    assert_allclose(weighted.coef, repeated.coef, atol=1e-6)
    assert weighted.intercept == pytest.approx(repeated.intercept, abs=1e-6)


@pytest.mark.parametrize("penalty", [{"l1": 1e9}, {"l2": 1e15}, {"l1": 1e300, "l2": 1e300}])
def test_a_huge_penalty_predicts_the_overall_rate(make_ads, penalty):
    ads = make_ads()
    result = fit_logistic(ads.matrix, ads.rates, weights=ads.views, **penalty)
    assert_allclose(result.coef, 0, atol=1e-10)
    assert expit(result.intercept) == pytest.approx(ads.clicks.sum() / ads.views.sum())


def test_the_scale_and_origin_of_a_column_do_not_matter(make_ads, random):
    ads = make_ads()
    scales = 10 ** random.uniform(-6, 6, 9)
    plain = fit_logistic(ads.dense, ads.rates, l1=0.1, tol=1e-7)
    moved = fit_logistic((ads.dense + 1e6) * scales, ads.rates, l1=0.1 * scales)
    assert moved.objective == pytest.approx(plain.objective, rel=1e-8)


@pytest.mark.parametrize("l1", [0, 0.1])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
def test_constant_empty_and_repeated_columns_change_nothing(make_ads, layout, l1):
    ads = make_ads()
    padded = np.column_stack([np.full(1500, 0.1), np.zeros(1500), ads.dense, ads.dense[:, :4]])
    result = fit_logistic(layout(padded), ads.rates, l1=l1)
    assert result.objective == pytest.approx(fit_logistic(ads.dense, ads.rates, l1=l1).objective)
    assert_array_equal(result.coef[:2], 0)


def test_a_column_too_far_from_zero_for_its_digits_brings_a_warning(make_ads):
    ads = make_ads(rows=200)
    with pytest.warns(RuntimeWarning, match="short of its tolerance .stalled"):
        result = fit_logistic(ads.dense[:, :2] + 1e14, ads.rates, tol=1e-7)
    assert result.objective == pytest.approx(
        fit_logistic(ads.dense[:, :2], ads.rates).objective, 1e-3
    )


def test_separable_classes_are_told_apart_with_finite_weights(random):
    X = random.normal(size=(200, 3))
    with pytest.warns(RuntimeWarning, match="separable"):
        result = fit_logistic(X, X[:, 0] > 0)
    assert result.reason == "separable"
    assert_allclose(expit(X @ result.coef + result.intercept), X[:, 0] > 0, atol=1e-6)


@pytest.mark.parametrize("label", [0, 1])
def test_a_single_class_is_predicted_everywhere(random, label):
    X = random.normal(size=(50, 3))
    with pytest.warns(RuntimeWarning, match="both classes"):
        result = fit_logistic(X, np.full(50, label))
    assert_allclose(expit(X @ result.coef + result.intercept), label, atol=1e-9)


def test_lists_frames_integers_and_designs_are_matrices_too():
    import pandas as pd

    rows, y = [[0, 1], [1, 0], [1, 1], [0, 0], [3, 1]], [0.1, 0.5, 0.4, 0.2, 0.9]
    frame = pd.DataFrame(rows).astype({0: "Int64", 1: bool})
    read_only = np.asfortranarray(rows, float)
    read_only.flags.writeable = False
    expected = fit_logistic(np.array(rows, float), y).coef
    for X in rows, frame, read_only, np.array(rows, np.int8), Design.of(rows):
        assert_allclose(fit_logistic(X, pd.Series(y)).coef, expected)


def test_max_penalty_is_where_the_first_weight_leaves_zero(make_ads):
    ads = make_ads()
    limits = max_penalty(Design.of(ads.matrix), CrossEntropy(ads.rates))
    assert not fit_logistic(ads.matrix, ads.rates, l1=limits).coef.any()
    below = fit_logistic(ads.matrix, ads.rates, l1=0.99 * limits.max())
    assert_array_equal(np.flatnonzero(below.coef), [limits.argmax()])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [1, 2, 3]}, "X must have rows and columns"),
        ({"X": [["a"], ["b"], ["c"]]}, "X must hold numbers"),
        ({"X": np.eye(3) * 1j}, "X must hold real numbers"),
        ({"X": [[1, 2], [3, np.nan], [5, 6]]}, "column 1 of X holds NaN"),
        ({"X": [[np.inf, 2], [3, 4], [5, 6]]}, "column 0 of X holds NaN, infinity"),
        ({"X": scipy.sparse.diags_array([1, 1, np.nan]), "weights": [1, 1, 0]}, "column 2 of X"),
        ({"X": np.empty((0, 2)), "y": []}, "nothing to fit"),
        ({"y": [0, 1]}, "X has 3 rows, but there are 2 labels"),
        ({"y": [1, -1, 1]}, "y must be finite and from 0 to 1, but entry 1 is -1"),
        ({"y": [0, np.nan, 1]}, "y must be finite"),
        ({"y": np.ones((3, 2))}, "y must be one-dimensional"),
        ({"y": ["yes", "no", "no"]}, "y must hold numbers"),
        ({"weights": [1, -1, 1]}, "weights must be finite and at least 0"),
        ({"weights": [0, 0, 0]}, "no row has a positive weight"),
        ({"l1": -1}, "l1 must be finite and at least 0, but is -1"),
        ({"l2": [1, 2]}, "l2 must be one number or 3 of them"),
        ({"tol": -1}, "tol must be 0 or more"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        fit_logistic(**{"X": np.eye(3), "y": [0, 1, 1], **change})


def test_importing_the_solver_brings_no_heavy_package():
    code = "import sys, clicklens.optim; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numba" in modules
    assert not {"prefect", "pandas", "duckdb", "pyarrow"} & set(modules)
