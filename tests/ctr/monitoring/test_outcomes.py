from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.windows import window_of_tables
from clicklens.ctr.estimates import cluster_ids
from clicklens.ctr.monitoring.outcomes import measure_outcomes, pool, predict_new_jobs
from clicklens.ctr.simulator import Scenario, simulate

START = date(2026, 3, 1)


def outcomes(jobs, *, days=1, care=1.0, food=1.0, employers=None):
    """Each job is predicted one click. `care` and `food` are the industries' true means."""
    number = np.arange(jobs * days)
    return pa.table(
        {
            "day": [START + timedelta(int(n) // jobs) for n in number],
            "kin": (number % (employers or len(number))).astype(str),
            "industry": np.where(number % 4 == 0, "Care", "Food"),
            "clicks": np.random.default_rng(0).poisson(np.where(number % 4 == 0, care, food)) * 1.0,
            **dict.fromkeys(("predicted", "kl", "baseline_kl"), np.ones(len(number))),
        }
    )


@pytest.mark.parametrize(
    ("table", "alerted"),
    [
        pytest.param(outcomes(2000), [], id="calibrated"),
        pytest.param(outcomes(20_000, care=1.1, food=1.1), [], id="sure, but slight"),
        pytest.param(outcomes(2000, care=2, food=2), [None], id="all off, told once"),
        pytest.param(outcomes(2000, care=0, food=0), [None], id="no click at all"),
        pytest.param(outcomes(2000, care=0.5), ["Care"], id="one industry"),
        pytest.param(outcomes(10, care=2, food=2), [], id="a thin day"),
        pytest.param(outcomes(10, days=7, care=2, food=2), [None], id="a thin week"),
        pytest.param(outcomes(2000, care=2, food=2, employers=2), [], id="two employers"),
    ],
)
def test_calibration_alerts(defaults, table, alerted):
    measures = measure_outcomes(table, defaults.monitoring)
    assert [measure.segment for measure in measures if measure.alert] == alerted


@pytest.mark.parametrize(("jobs", "days"), [(300, 1), (80, 3), (5, 7)])
def test_the_newest_days_are_pooled_until_enough_clicks_are_expected(defaults, jobs, days):
    pooled = pool(outcomes(jobs, days=7), defaults.monitoring)
    assert set(pooled["day"].to_pylist()) == {START + timedelta(6 - n) for n in range(days)}


def test_a_real_model_gains_and_is_calibrated_and_a_spoiled_one_is_not(defaults, one_round):
    scenario = Scenario(days=2, jobs=2500, turnover=0.5, mean_views=100)
    first, both = (
        window_of_tables(board.jobs, board.exposures, defaults.filter)
        for board in map(simulate, (scenario.until(scenario.start), scenario))
    )
    model = one_round(first, defaults).model

    def judged(model):
        table = predict_new_jobs(model, both, cluster_ids(both.jobs), scenario.end, defaults)
        assert len(table) == pytest.approx(1250, rel=0.1)
        return {m.metric: m for m in measure_outcomes(table, defaults.monitoring) if not m.segment}

    sound = judged(model)
    assert sound["gain"].low > 0
    assert sound["calibration"].low < 1 < sound["calibration"].high < 1.25
    assert not any(measure.alert for measure in sound.values())
    assert judged(replace(model, coef=-model.coef))["gain"].alert
    hopeful = judged(replace(model, intercept=model.intercept + np.log(2)))["calibration"]
    assert hopeful.alert
    assert hopeful.value == pytest.approx(2, rel=0.15)
    assert (
        predict_new_jobs(model, both, cluster_ids(both.jobs), scenario.end + timedelta(1), defaults)
        is None
    )
