from datetime import date, timedelta

import numpy as np
import pytest

from clicklens.ctr.estimates import cluster_ids, numbered
from clicklens.ctr.monitoring.drift import measure_drift

START = date(2026, 3, 1)
TITLES = ["Cook", "Line Cook", "Senior Nurse", "Night Shift Driver", "Nurse"]


@pytest.fixture
def drift(window_of, defaults):
    """Each argument is a day's new jobs, as (how many, what sets them apart)."""

    def measure(*days):
        random, jobs, exposures = np.random.default_rng(0), [], []
        for day, (count, changes) in enumerate(days):
            for _ in range(count):
                seen = {"day": START + timedelta(day), "views": 1, "clicks": 0}
                exposures.append({"job": len(jobs), **seen})
                usual = {
                    "title": random.choice(TITLES),
                    "description": "Good pay. " * random.integers(5, 15),
                    "industry": random.choice(["Food", "Care", "Transport"]),
                    "employer": f"employer {random.integers(1000)}",
                }
                jobs.append(usual | changes)
        window, last = window_of(jobs, exposures), START + timedelta(len(days) - 1)
        return measure_drift(window, numbered(cluster_ids(window.jobs)), last, defaults)

    return measure


def alerts(measures):
    return [measure.alert for measure in measures if measure.alert]


def test_jobs_like_the_earlier_ones_show_small_effects(drift):
    measures = drift((600, {}), (300, {}))
    sizes = [abs(measure.value) for measure in measures]
    assert sizes == sorted(sizes, reverse=True)
    assert 0 < sizes[0] < 0.25
    assert not alerts(measures)


@pytest.mark.parametrize(
    ("changes", "feature"),
    [
        ({"description": None}, "body length in words"),
        ({"industry": None}, "industry is missing"),
        ({"industry": "Mining"}, "industry is “Mining”"),
        ({"title": "Leitender Koch"}, "share of unfamiliar title words"),
    ],
)
def test_a_changed_feed_raises_one_alert(drift, changes, feature):
    measures = drift((600, {}), (300, changes))
    [moved] = [measure for measure in measures if measure.segment == feature]
    assert moved.low > 1 or moved.high < -1
    assert len(alerts(measures)) == 1


def test_one_employers_batch_is_no_drift(drift):
    assert not alerts(drift((600, {}), (300, {"industry": "Mining", "employer": "Acme"})))


def test_thin_days_are_pooled(drift):
    thin = (2, {"industry": "Mining"})
    assert not alerts(drift((600, {}), thin))
    assert alerts(drift((600, {}), *[thin] * 7))


def test_it_needs_both_new_and_earlier_jobs(drift):
    assert drift((50, {})) == drift((50, {}), (50, {}), (0, {})) == []
