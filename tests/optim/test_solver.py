import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from clicklens import threads
from clicklens.optim import Binomial, Design, TruncatedBinomial, fit, max_penalty


@pytest.fixture
def problem(make_ads):
    """Tall enough for several tiles and a sampled block, and wider than the block."""
    ads = make_ads(rows=10_000, words=300, binary=False)
    return Design(ads.dense, ads.sparse), Binomial(ads.views, ads.clicks)


@pytest.mark.parametrize("min_clicks", [0, 1, 3])
def test_the_result_meets_the_optimality_conditions(make_ads, random, min_clicks):
    ads = make_ads(words=300, binary=False)
    kept = ads.clicks >= min_clicks
    matrix, offset = ads.matrix[kept], random.normal(2, 1, kept.sum())
    views = ads.views[kept] + 0.3
    loss = TruncatedBinomial(views, ads.clicks[kept], 1 / (1 + 0.01 * views), min_clicks)
    l1, l2 = random.uniform(0, 4, 309), random.uniform(0, 4, 309)

    result = fit(Design.of(matrix), loss, l1=l1, l2=l2, offset=offset, tol=1e-9)

    slopes = loss.terms(matrix @ result.coef + result.intercept + offset).slopes
    gradient, is_zero = slopes @ matrix + l2 * result.coef, result.coef == 0
    assert result.reason == "converged"
    assert 20 < is_zero.sum() < 289
    assert slopes.sum() == pytest.approx(0, abs=1e-3)
    assert_allclose(gradient[~is_zero], -(l1 * np.sign(result.coef))[~is_zero], atol=1e-3)
    assert (np.abs(gradient) <= l1 + 1e-3)[is_zero].all()


@pytest.mark.parametrize("min_clicks", [1, 2])
def test_truncation_undoes_the_click_filter(random, min_clicks):
    matrix = random.normal(size=(200_000, 1))
    rates = expit(0.5 * matrix[:, 0] - 3.5)
    clicks = random.binomial(8, rates)
    kept = clicks >= min_clicks
    design = Design.of(matrix[kept])

    def predicted_over_true(loss):
        result = fit(design, loss)
        return expit(matrix @ result.coef + result.intercept).sum() / rates.sum()

    truncated = TruncatedBinomial(8, clicks[kept], min_clicks=min_clicks)
    assert predicted_over_true(truncated) == pytest.approx(1, abs=0.07)
    assert predicted_over_true(Binomial(8, clicks[kept])) > 3


@pytest.mark.parametrize("tol", [1e-2, 1e-3, 1e-4])
def test_the_tolerance_bounds_the_gap(problem, tol):
    least = fit(*problem, l1=3, l2=1, tol=0)
    assert least.reason == "converged"
    assert 0 < fit(*problem, l1=3, l2=1, tol=tol).objective / least.objective - 1 < 2 * tol**2


def test_correlated_columns_take_few_evaluations(problem):
    assert fit(*problem, l1=max_penalty(*problem).max() / 1000).evaluations <= 15


def test_a_warm_start_reaches_the_same_minimum_sooner(problem):
    warm = fit(*problem, l1=5, start=fit(*problem, l1=5.5), tol=1e-3)
    cold = fit(*problem, l1=5, tol=1e-3)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-6)
    assert warm.evaluations < cold.evaluations
    assert fit(*problem, l1=5, start=cold, tol=1e-3).evaluations == 0


def test_a_start_may_come_from_other_rows(make_ads):
    first, second = make_ads(), make_ads()
    second.dense[:, 0] = 1
    start = fit(Design.of(first.matrix), Binomial(first.views, first.clicks), l1=1)
    problem = Design.of(second.matrix), Binomial(second.views, second.clicks)
    warm = fit(*problem, l1=1, start=start)
    assert warm.objective == pytest.approx(fit(*problem, l1=1).objective, rel=1e-8)


def test_earlier_fits_do_not_change_a_result(problem):
    start = fit(*problem, l1=20)
    first = fit(*problem, l1=5, start=start)
    fit(*problem, l2=1)
    assert_array_equal(fit(*problem, l1=5, start=start).coef, first.coef)


def test_an_offset_changed_in_place_is_noticed(problem):
    offset = np.zeros(10_000)
    before = fit(*problem, l1=5, offset=offset)
    offset += 30
    assert fit(*problem, l1=5, offset=offset).intercept == pytest.approx(before.intercept - 30)


def test_what_is_kept_between_fits_keeps_nothing_alive():
    design, loss = Design.of(np.eye(3)), Binomial(9, [1, 2, 3])
    result, references = fit(design, loss, l2=1), [weakref.ref(design), weakref.ref(loss)]
    del design, loss
    gc.collect()
    assert result.coef.any()
    assert [reference() for reference in references] == [None, None]


def test_the_iteration_limit_is_reported(problem):
    result = fit(*problem, l1=1, max_iterations=2)
    assert (result.reason, result.iterations) == ("max_iterations", 2)


@pytest.mark.parametrize("views", [1, 6])
def test_jobs_that_all_just_pass_the_filter_give_finite_weights(random, views):
    result = fit(
        Design.of(random.normal(size=(40, 2))), TruncatedBinomial(views, np.ones(40)), l2=1
    )
    assert result.reason == "converged"
    assert np.isfinite([result.intercept, *result.coef]).all()


def test_results_depend_neither_on_threads_nor_on_other_fits_under_way(make_ads):
    ads = make_ads(rows=20_000, words=200, binary=False)

    def weights(_=None):
        loss = TruncatedBinomial(ads.views + 1, ads.clicks + 1)
        return fit(Design(ads.dense, ads.sparse), loss, l1=2, l2=1).coef

    threads.limit_cores(1)
    try:
        alone = weights()
    finally:
        threads.limit_cores(None)
    with ThreadPoolExecutor(3) as pool:
        for coef in pool.map(weights, range(3)):
            assert_array_equal(coef, alone)


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=() if 100 <= n < 110 else pytest.mark.slow) for n in range(200)]
)
def test_the_default_tolerance_holds_on_awkward_problems(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.choice([50, 500, 6000]), random.choice([2, 30, 200])
    shared = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    matrix = shared + random.normal(size=shared.shape) * random.choice([0.01, 1])
    matrix *= random.random(shared.shape) < random.choice([0.02, 0.3, 1])
    views = np.ceil(random.lognormal(1, random.choice([0, 2]), rows))
    clicks = random.binomial(views.astype(int), expit(matrix[:, 0] - random.choice([0, 4])))
    design = Design.of(scipy.sparse.csr_array(matrix * 10 ** random.uniform(-2, 2, columns)))
    loss = Binomial(views, clicks)
    penalties = {"l1": max_penalty(design, loss) * random.choice([0, 1e-3, 0.1]), "l2": 0.01}
    result = fit(design, loss, **penalties)
    assert result.reason == "converged"
    least = fit(design, loss, **penalties, start=result, tol=1e-7)
    assert result.objective == pytest.approx(least.objective, rel=1e-6)
