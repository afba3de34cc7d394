import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import betainc, expit
from scipy.stats import binom

from clicklens.optim import Binomial, CrossEntropy, TruncatedBinomial, truncated_rate

MIN_CLICKS = [0, 1, 2, 3, 40]


def plain_loss(logits, views, clicks, min_clicks):
    kept = betainc(min_clicks, views - min_clicks + 1, expit(logits)) if min_clicks else 1
    return views * np.logaddexp(0, logits) - clicks * logits + np.log(kept)


def jobs(random, min_clicks, size=3000):
    views = min_clicks + random.lognormal(2, 2, size)
    clicks = min_clicks + np.floor((views - min_clicks) * random.beta(1, 9, size))
    return random.normal(-2, 3, size), views, clicks, random.uniform(0.1, 2, size)


def test_cross_entropy_and_binomial_equal_their_formulas(random):
    logits, views, clicks, weights = jobs(random, 0)
    plain = weights * plain_loss(logits, views, clicks, 0)
    assert_allclose(Binomial(views, clicks, weights).values(logits), plain, rtol=1e-11)
    assert_allclose(CrossEntropy(clicks / views, weights).values(logits), plain / views, rtol=1e-11)


@pytest.mark.parametrize("min_clicks", MIN_CLICKS)
def test_truncated_loss_equals_its_formula_for_fractional_views(random, min_clicks):
    logits, views, clicks, weights = jobs(random, min_clicks)
    values = TruncatedBinomial(views, clicks, weights, min_clicks).values(logits)
    plain = weights * plain_loss(logits, views, clicks, min_clicks)
    assert_allclose(values, plain, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("min_clicks", ["cross-entropy", *MIN_CLICKS])
def test_derivatives_pass_a_finite_difference_check(random, min_clicks):
    if min_clicks == "cross-entropy":
        logits, views, clicks, weights = jobs(random, 0)
        loss = CrossEntropy(clicks / views, weights)
    else:
        logits, views, clicks, weights = jobs(random, min_clicks)
        loss = TruncatedBinomial(views, clicks, weights, min_clicks)
    step = 1e-4
    here, above, below = (loss.terms(logits + shift) for shift in (0, step, -step))
    assert_allclose(here.slopes, (above.values - below.values) / (2 * step), rtol=1e-6, atol=1e-5)
    differences = (above.slopes - below.slopes) / (2 * step)
    assert_allclose(here.curvatures, differences, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("min_clicks", [1, 2, 5])
def test_truncated_loss_is_exact_at_extreme_logits_and_views(min_clicks):
    import mpmath

    def exact(z, v, c):
        p, q = 1 / (1 + mpmath.exp(-z)), 1 / (1 + mpmath.exp(z))
        fewer = sum(mpmath.binomial(v, j) * p**j * q ** (v - j) for j in range(min_clicks))
        return mpmath.log(1 - fewer) - c * mpmath.log(p) - (v - c) * mpmath.log(q)

    logits = [-800, -301, -40, -17, -15, -3, 0, 2, 40, 800]
    cases = list(itertools.product(logits, [6, 7.5, 3e7 + 0.5], [min_clicks, 6]))
    z, views, clicks = np.transpose(cases)
    terms = TruncatedBinomial(views, clicks, min_clicks=min_clicks).terms(z.copy())
    values, slopes = [], []
    for logit, v, c in cases:
        with mpmath.workdps(80 + min_clicks * abs(logit) // 2):
            logit, v, step = mpmath.mpf(logit), mpmath.mpf(v), mpmath.mpf(10) ** -20
            value = exact(logit, v, c)
            values.append(float(value))
            slopes.append(float((exact(logit + step, v, c) - value) / step))
    assert_allclose(terms.values, values, rtol=1e-11, atol=1e-11)
    assert_allclose(terms.slopes, slopes, rtol=1e-11, atol=1e-11)
    assert np.isfinite(terms.curvatures).all()


@pytest.mark.parametrize("min_clicks", [0, 1, 3])
def test_truncated_rate_is_the_mean_over_the_outcomes_that_pass(min_clicks):
    logits, outcomes = np.array([-9.0, -4, 0, 3]), np.arange(min_clicks, 13)
    chances = binom.pmf(outcomes, 12, expit(logits)[:, None])
    expected = chances @ outcomes / chances.sum(axis=1) / 12
    assert_allclose(truncated_rate(logits, [12] * 4, min_clicks), expected, rtol=1e-12)


def test_a_true_two_percent_looks_like_seventeen_at_six_views():
    assert truncated_rate([np.log(0.02 / 0.98)], [6]) == pytest.approx(0.175, abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([5, 5], [1, 0]), "clicks must be finite and at least 1, but entry 1 is 0"),
        (([5, 2], [1, 3]), "row 1 has more clicks than views"),
        (([5, 5, 5], [1, 1]), "views must be one number or 2 of them"),
        (([5], [2], None, 1.5), "min_clicks must be a whole number"),
    ],
)
def test_impossible_counts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        TruncatedBinomial(*arguments)
