from datetime import date, timedelta

import numpy as np
import pytest

from clicklens.ctr.monitoring.tracking import Traffic
from clicklens.ctr.monitoring.traffic import measure_level, measure_volume

START = date(2026, 3, 1)
FORTNIGHT = [10_000] * 5 + [3_000] * 2 + [10_000] * 5 + [3_000] * 2


@pytest.mark.parametrize(
    ("earlier", "views", "is_odd"),
    [
        (FORTNIGHT, 2_800, False),
        (FORTNIGHT, 15_000, False),
        (FORTNIGHT, 1_000, True),
        (FORTNIGHT, 25_000, True),
        ([10_000] * 13 + [100], 100, True),
        ([12, 9, 10, 11], 3, False),
        ([10_000] * 2, 100, False),
    ],
)
def test_volume_allows_for_weekends_small_counts_and_a_short_past(defaults, earlier, views, is_odd):
    before = [Traffic(START, count, 0) for count in earlier]
    measure = measure_volume(Traffic(START, views, 0), before, defaults.monitoring)
    assert (measure.value, bool(measure.alert)) == (views, is_odd)


@pytest.fixture
def level(window_of, defaults):
    """The measures of the last day, given each day's and job's clicks on 1,000 views."""

    def measure(clicks, groups=None, days_later=0):
        days, jobs = clicks.shape
        exposures = [
            {"day": START + timedelta(day), "job": job, "views": 1000, "clicks": int(count)}
            for (day, job), count in np.ndenumerate(clicks)
        ]
        record = window_of([{"title": "Cook"}] * jobs, exposures).record
        groups = np.arange(jobs) if groups is None else groups
        day = START + timedelta(days - 1 + days_later)
        return {m.segment: m for m in measure_level(record, groups, day, defaults.monitoring)}

    return measure


def test_a_step_shows_on_its_first_day(level):
    clicks = np.full((10, 40), 20)
    clicks[-1] = 40
    found = level(clicks)
    assert found["day"].value == pytest.approx(2)
    assert found["day"].alert == "The click rate has risen from 2.00% to 4.00% in the last day."
    assert found["week"].alert is None
    assert level(clicks, days_later=1) == {}


def test_on_a_thin_board_it_shows_in_the_week(level):
    clicks = np.full((21, 12), 2)
    clicks[-7:] = 1
    found = level(clicks)
    assert found["day"].alert is None
    assert "fallen from 0.20% to 0.10% in the last week" in found["week"].alert


def test_one_employers_good_day_is_no_shift(level):
    clicks = np.full((5, 100), 20)
    clicks[-1, :50] = 60
    assert level(clicks)["day"].alert
    assert level(clicks, groups=np.maximum(np.arange(100), 49))["day"].alert is None
