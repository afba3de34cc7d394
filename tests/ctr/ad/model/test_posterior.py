import numpy as np
import pytest

from clicklens.ctr.ad.model.posterior import Posterior, fit_strength
from clicklens.ctr.ad.validation.divergence import kl_divergence


@pytest.fixture
def jobs():
    random = np.random.default_rng(0)
    predicted = random.uniform(0.02, 0.1, 20_000)
    true = random.beta(80 * predicted, 80 * (1 - predicted))
    views = random.integers(1, 300, len(true))
    return predicted, true, views, random.binomial(views, true)


def test_the_mean_blends_prediction_and_record():
    posterior = Posterior.of(np.array([0.02, 0.02]), 100, np.array([0, 300]), np.array([0, 18]))
    assert posterior.mean == pytest.approx([0.02, 0.05])


def test_the_strength_is_recovered(jobs):
    predicted, _, views, clicks = jobs
    assert fit_strength(predicted, views, clicks) == pytest.approx(80, rel=0.12)


def test_the_interval_covers_the_true_rate(jobs):
    predicted, true, views, clicks = jobs
    low, high = Posterior.of(predicted, 80, views, clicks).interval()
    assert np.mean((low < true) & (true < high)) == pytest.approx(0.95, abs=0.005)


def test_kl_divergence_takes_zero_log_zero_as_zero():
    divergences = kl_divergence(np.array([0, 1, 0.2, 0.5]), np.array([0.5, 0.25, 0.2, 0.25]))
    assert divergences == pytest.approx([np.log(2), np.log(4), 0, 0.5 * np.log(4 / 3)])
