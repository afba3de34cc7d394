import numpy as np
import pyarrow as pa
import pytest
import scipy.stats

from clicklens.recsys.comparison import Bootstrap, holm
from clicklens.recsys.metrics import NDCG, RMSE

METRICS = [NDCG, RMSE]


def table(values, is_cold=False, ratings=1):
    """Every metric has the same values."""
    users = {"is_cold": is_cold, "test_ratings": ratings}
    columns = {name: np.broadcast_to(value, len(values)).copy() for name, value in users.items()}
    return pa.table(
        columns | {m.key: pa.array(values, "double", from_pandas=True) for m in METRICS}
    )


def only(rows, metric=NDCG):
    (row,) = (row for row in rows if row.of == metric)
    return row


def bootstrap(cold=False, **tables):
    return Bootstrap(tables, METRICS, cold=cold, resamples=2000, seed=0)


def test_the_interval_is_that_of_the_mean():
    values = np.random.default_rng(0).random(900)
    row = only(bootstrap(a=[table(values)]).results())
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert row.value == pytest.approx(values.mean())
    assert (row.low, row.high) == pytest.approx(expected, abs=0.002)


def test_a_paired_test_sees_what_overlapping_intervals_hide():
    random = np.random.default_rng(0)
    theirs = random.random(900)
    ours = theirs + random.normal(0.001, 0.01, 900)
    row = only(bootstrap(a=[table(ours)], b=[table(theirs)]).differences())
    expected = scipy.stats.ttest_rel(ours, theirs)
    assert (row.low, row.high) == pytest.approx(expected.confidence_interval(), abs=1e-4)
    assert scipy.stats.norm.isf(row.p / 2) == pytest.approx(expected.statistic, rel=0.05)


def test_equal_models_do_not_differ():
    same = [table(np.linspace(0, 1, 50))]
    row = only(bootstrap(a=same, b=same).differences())
    assert (row.value, row.p) == pytest.approx((0, 1))


def test_cold_and_skipped_users_are_kept_apart():
    users = [table([0.2, 0.4, np.nan, 0.9], is_cold=[False, False, False, True])]
    warm, cold = (only(bootstrap(cold, a=users).results()) for cold in (False, True))
    assert (warm.value, warm.users, warm.skipped) == pytest.approx((0.3, 2, 1))
    assert (cold.value, cold.users, cold.skipped) == pytest.approx((0.9, 1, 0))
    assert not list(bootstrap(cold=True, a=[table([0.5])]).results())


def test_rmse_weighs_users_by_their_ratings():
    row = only(bootstrap(a=[table([0.0, 2.0], ratings=[3, 1])]).results(), RMSE)
    assert row.value == pytest.approx(1)


def test_repeats_are_averaged_and_give_a_spread():
    row = only(bootstrap(a=[table([level] * 5) for level in (0.1, 0.2, 0.3)]).results())
    assert (row.value, row.spread) == pytest.approx((0.2, 0.1))


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_no_difference_is_sure_on_a_blind_metric():
    differences = list(bootstrap(a=[table([0.1] * 9)], b=[table([0.9] * 9)]).differences([RMSE]))
    assert (only(differences).is_sure, only(differences, RMSE).is_sure) == (True, False)
