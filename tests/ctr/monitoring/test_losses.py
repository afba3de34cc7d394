from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.monitoring.losses import (
    losses_by_job,
    measure_search,
    pair_losses,
    without_needless_alerts,
)
from clicklens.ctr.monitoring.measure import Measure
from clicklens.ctr.monitoring.samples import ShownAds
from clicklens.settings.loading import load_settings

DAY, BEFORE = date(2026, 3, 9), date(2026, 3, 8)
JOBS = 300
IS_NEW = np.arange(JOBS) < 30


def day_of_views(seed=0, jobs=JOBS):
    random = np.random.default_rng(seed)
    ctr, ids = random.beta(4, 40, jobs), pa.array(np.arange(jobs).astype(str))
    ads = {"job_id": ids, "title": ids, "description": ids, "employer": ids}
    ads["posted_at"] = [DAY if is_new else BEFORE for is_new in IS_NEW[:jobs]]
    rows = {"day": [DAY] * jobs, "views": np.full(jobs, 200), "clicks": random.binomial(200, ctr)}
    return ShownAds(pa.table(rows), Jobs.of(pa.table(ads)), np.arange(jobs)), ctr


@pytest.mark.parametrize(
    ("spoil", "alerts"),
    [
        (lambda ctr: ctr, []),
        (lambda ctr: ctr * 1.1, []),
        (lambda ctr: ctr * 1.35, [("search_calibration", None)]),
        (lambda ctr: ctr * np.where(IS_NEW, 0.6, 1), [("search_calibration", "new ads")]),
        (lambda ctr: ctr[::-1], [("search_gain", None)]),
    ],
)
def test_a_search_model_that_has_gone_wrong_raises_one_alert(spoil, alerts):
    shown, ctr = day_of_views()
    constant, limits = np.full(JOBS, ctr.mean()), load_settings().monitoring
    measures = measure_search(shown, spoil(ctr), constant, BEFORE, limits)
    assert [(measure.metric, measure.segment) for measure in measures if measure.alert] == alerts


@pytest.mark.parametrize(
    ("alerts", "kept"),
    [
        (["ads"], ["ads"]),
        (["ads", None], []),
        (["ads", "search"], ["ads"]),
        ([None, "search"], ["search"]),
    ],
)
def test_the_ad_models_calibration_is_no_alert_while_the_search_model_is_right(alerts, kept):
    metrics = zip(["calibration", "search_calibration"], alerts, strict=False)
    measures = [Measure(metric, None, 0.7, alert=alert) for metric, alert in metrics]
    assert [each.alert for each in without_needless_alerts(measures) if each.alert] == kept


def test_equally_good_models_are_seldom_told_apart():
    told_apart = 0
    for seed in range(20):
        shown, ctr = day_of_views(seed)
        a, b = ctr * np.random.default_rng([seed, 1]).lognormal(0, 0.2, (2, JOBS))
        found = pair_losses([losses_by_job(shown, a, b)])
        told_apart += not found.low <= 0 <= found.high
    assert told_apart <= 3
    assert pair_losses([losses_by_job(shown, ctr, b)]).high < 0


def test_one_job_gives_no_comparison():
    shown, ctr = day_of_views(jobs=1)
    assert pair_losses([losses_by_job(shown, ctr, ctr / 2)]) is None
