import numpy as np
import pytest
from scipy import sparse

from clicklens.ctr.data.record import DEEPEST_POSITION, Counts
from clicklens.ctr.model.position import PositionCurve, learn_position_curve
from clicklens.settings.ctr import PositionSettings

ESTIMATE = PositionSettings(enabled=True, curve=None)


def counts(views, clicks):
    """From dense columns for positions 1, 2, ..."""
    padding = ((0, 0), (1, DEEPEST_POSITION - np.shape(views)[1]))
    return Counts(*(sparse.csr_array(np.pad(x, padding).astype(float)) for x in (views, clicks)))


def ranked_by_quality(curve, spread, jobs=20_000):
    random = np.random.default_rng(0)
    ctr = np.sort(random.beta(2, 25, jobs))[::-1]
    usual = np.arange(jobs) * len(curve) // jobs
    nearness = np.exp(-np.abs(np.arange(len(curve)) - usual[:, None]) / spread)
    views = random.multinomial(60, nearness / nearness.sum(axis=1, keepdims=True))
    return views, random.binomial(views, ctr[:, None] * curve)


def test_a_curve_with_a_bump_is_recovered_although_good_jobs_sit_high():
    curve = np.array([1, 0.8, 0.45, 0.4, 0.3, 0.42])
    views, clicks = ranked_by_quality(curve, spread=1.5)
    raw = clicks.sum(axis=0) / views.sum(axis=0)
    assert raw[-1] / raw[0] < 0.6 * curve[-1]
    assert learn_position_curve(counts(views, clicks), ESTIMATE).seen == pytest.approx(
        curve, rel=0.06
    )


def test_the_curve_is_the_fixed_point_of_alternating_rates():
    views, clicks = ranked_by_quality(np.array([1, 0.6, 0.5]), spread=1.5)
    seen = np.ones(3)
    for _ in range(100):
        seen = clicks.sum(axis=0) / (clicks.sum(axis=1) / (views @ seen) @ views)
    learned = learn_position_curve(counts(views, clicks), ESTIMATE)
    assert learned.seen == pytest.approx(seen / seen[0], rel=0.005)


def test_jobs_that_never_move_identify_nothing():
    views, clicks = ranked_by_quality(np.array([1, 0.6, 0.5]), spread=1e-3)
    learned = learn_position_curve(counts(views, clicks), ESTIMATE)
    assert (learned.source, learned.seen.tolist()) == ("unidentified", [1])


def test_a_curve_from_the_settings_is_scaled_and_extended():
    seen_twice = counts([[10, 10, 10]], [[1, 0, 0]])
    curve = learn_position_curve(seen_twice, PositionSettings(enabled=True, curve=[0.8, 0.4]))
    assert curve.exposure(seen_twice) == pytest.approx([20])


def test_effective_views_count_a_click_in_full():
    curve = PositionCurve(np.array([1, 0.5]), "settings")
    views = curve.effective_views(counts([[4, 10]], [[1, 2]]), rate=0.1)
    assert views == pytest.approx([4 + 2 + 8 * 0.5 * 0.9 / 0.95])
