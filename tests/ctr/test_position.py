from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from benchmarks.windows import window_of_tables
from clicklens.ctr.data import aggregates
from clicklens.ctr.data.record import DEEPEST_POSITION, Counts
from clicklens.ctr.position.curve import PositionCurve, learn_position_curve, position_effects
from clicklens.ctr.position.effects import has_feedback
from clicklens.settings.ctr import FilterSettings, PositionSettings

ESTIMATE = PositionSettings(enabled=True, curve=None)
CURVE = np.array([1, 0.8, 0.45, 0.4, 0.3, 0.42])
START = date(2026, 3, 1)


def counts(views, clicks):
    """From dense columns for positions 1, 2, ..."""
    padding = ((0, 0), (1, DEEPEST_POSITION - np.shape(views)[1]))
    return Counts(*(sparse.csr_array(np.pad(x, padding).astype(float)) for x in (views, clicks)))


def record(views, clicks):
    """From arrays of days x queries x jobs x positions. Every job is posted on the first day."""
    day, query, job, place = cells = np.nonzero(views)
    ids = pa.array([f"{number:05}" for number in range(views.shape[2])])
    jobs = {"job_id": ids, "title": ids, "description": ids, "posted_at": [START] * len(ids)}
    exposures = {
        "day": pa.array([START + timedelta(n) for n in range(len(views))]).take(day),
        "job_id": ids.take(job),
        "query": query.astype(str),
        "position": place + 1,
        "views": views[cells],
        "clicks": clicks[cells],
    }
    rules = FilterSettings(min_views=1, min_clicks=0, min_jobs=10)
    return window_of_tables(pa.table(jobs), pa.table(exposures), rules).record


def show(ctr, usual, spread, random, views=60):
    """Views and clicks of ads that stand about their `usual` places."""
    nearness = np.exp(-np.abs(np.arange(len(CURVE)) - usual[..., None]) / spread)
    views = random.multinomial(views, nearness / nearness.sum(axis=-1, keepdims=True))
    return views, random.binomial(views, ctr[..., None] * CURVE)


def ranked_by_fit(spread, queries=4, jobs=3000):
    """One day on which each job stands high for the queries that it fits."""
    random = np.random.default_rng(0)
    usual = random.integers(len(CURVE), size=(1, queries, jobs))
    return show(random.beta(4, 20, jobs) * 0.8**usual, usual, spread, random)


def test_a_curve_with_a_bump_is_recovered_although_jobs_stand_high_where_they_fit():
    views, clicks = ranked_by_fit(spread=1.5)
    by_query = learn_position_curve(record(views, clicks), ESTIMATE)
    assert by_query.seen == pytest.approx(CURVE, rel=0.06)
    merged = record(views.sum(axis=1, keepdims=True), clicks.sum(axis=1, keepdims=True))
    assert learn_position_curve(merged, ESTIMATE).seen[-1] < 0.7 * CURVE[-1]


def test_the_curve_is_the_fixed_point_of_alternating_rates():
    views, clicks = (part[..., :3] for part in ranked_by_fit(1.5, queries=1, jobs=10_000))
    learned = learn_position_curve(record(views, clicks), ESTIMATE)
    views, clicks, seen = views[0, 0], clicks[0, 0], np.ones(3)
    for _ in range(100):
        seen = clicks.sum(axis=0) / (clicks.sum(axis=1) / (views @ seen + 1e-9) @ views)
    assert learned.seen == pytest.approx(seen / seen[0], rel=0.005)


def test_as_the_order_stiffens_the_error_grows_and_still_holds_the_truth():
    errors = []
    for spread in (1, 0.2, 0.12, 0.001):
        effects = position_effects(record(*ranked_by_fit(spread)).placements, ESTIMATE)
        errors.append(effects.power_error)
        miss = abs(effects.log_seen[-1] - np.log(CURVE[-1])) / np.log(len(CURVE))
        assert miss < 2.5 * errors[-1]
    assert errors == sorted(errors) and errors[0] < 0.03 and errors[-1] > 0.25


def test_ads_that_sink_as_they_age_do_not_steepen_the_curve():
    random = np.random.default_rng(0)
    age = np.arange(6)[:, None, None]
    usual = np.minimum(age * random.uniform(0.3, 1.2, (1, 1, 4000)), 5).round()
    ctr = random.beta(4, 20, 4000) * 0.8**age
    placements = record(*show(ctr, usual, 0.001, random)).placements
    assert not has_feedback(placements.table())
    assert np.exp(position_effects(placements, ESTIMATE).log_seen) == pytest.approx(CURVE, rel=0.08)


def test_an_engine_that_lifts_lucky_ads_does_not_flatten_the_curve():
    random, days = np.random.default_rng(0), []
    ctr, usual = random.beta(4, 20, (3, 1000)), np.full((3, 1000), 3)
    for _ in range(6):
        days.append(show(ctr, usual, 0.35, random, views=15))
        usual = (usual + np.where(days[-1][1].sum(axis=-1) > 1, -1, 1)).clip(0, 5)
    placements = record(*map(np.array, zip(*days, strict=True))).placements
    assert has_feedback(placements.table())
    effects = position_effects(placements, ESTIMATE)
    assert abs(effects.log_seen[-1] - np.log(CURVE[-1])) < 2.5 * effects.covariance[-1, -1] ** 0.5


def test_the_curve_of_some_jobs_owes_nothing_to_the_others():
    views, clicks = ranked_by_fit(spread=1.5, jobs=400)
    some = learn_position_curve(record(views, clicks).take(np.arange(200)), ESTIMATE)
    alone = learn_position_curve(record(views[:, :, :200], clicks[:, :, :200]), ESTIMATE)
    assert some.seen == pytest.approx(alone.seen, abs=1e-12)


def test_a_large_board_is_sampled_by_whole_jobs(monkeypatch):
    views, clicks = ranked_by_fit(spread=1.5, jobs=400)
    monkeypatch.setattr(aggregates, "MAX_PLACEMENTS", 1000)
    rows = record(views, clicks).placements.table().to_pandas()
    assert 1000 <= len(rows) < 1024
    assert set(rows.groupby("job").views.sum()) == {4 * 60}


def test_jobs_that_never_move_identify_nothing():
    learned = learn_position_curve(record(*ranked_by_fit(0.001, queries=1, jobs=300)), ESTIMATE)
    assert (learned.source, learned.seen.tolist()) == ("unidentified", [1])


def test_a_curve_from_the_settings_is_scaled_and_extended():
    seen_twice = record(np.array([[[[10, 10, 10]]]]), np.array([[[[1, 0, 0]]]]))
    curve = learn_position_curve(seen_twice, PositionSettings(enabled=True, curve=[0.8, 0.4]))
    assert curve.exposure(seen_twice.by_position) == pytest.approx([20])


def test_a_curve_from_the_settings_may_peak_below_the_top():
    rising = PositionSettings(enabled=True, curve=[0.4, 0.8, 0.6])
    curve = learn_position_curve(record(*ranked_by_fit(0.001, queries=1, jobs=30)), rising)
    assert curve.seen == pytest.approx([0.5, 1, 0.75])


def test_effective_views_count_a_click_in_full():
    curve = PositionCurve(np.array([1, 0.5]), "settings")
    views = curve.effective_views(counts([[4, 10]], [[1, 2]]), rate=0.1)
    assert views == pytest.approx([4 + 2 + 8 * 0.5 * 0.9 / 0.95])
