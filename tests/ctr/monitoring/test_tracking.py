"""Which runs of daily totals count as broken tracking."""

from datetime import date, timedelta

import numpy as np
import pytest

from clicklens.ctr.monitoring.tracking import Traffic, application_outages, judge_days
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.settings.loading import load_settings
from clicklens.warehouse import Warehouse, ingest

START = date(2026, 3, 1)


def faults(clicks, views=10_000, *assignments):
    """The numbers of the days that look broken."""
    counts = zip(np.broadcast_to(views, len(clicks)).tolist(), clicks, strict=True)
    days = [Traffic(START + timedelta(n), *count) for n, count in enumerate(counts)]
    settings = load_settings(assignments=assignments).monitoring
    return [(day - START).days for day in judge_days(days, settings)]


@pytest.mark.parametrize(
    ("clicks", "broken"),
    [
        pytest.param([200, 4], [1], id="the second day"),
        pytest.param([4, 200], [0], id="the first day, once there is a second"),
        pytest.param([200, 4, 200], [1], id="between sound days"),
        pytest.param([200] * 9 + [50], [9], id="three clicks in four lost"),
        pytest.param([200] * 9 + [2000], [9], id="a flood of clicks"),
        pytest.param([200] * 9 + [4] * 4, [9, 10, 11, 12], id="a long weekend"),
        pytest.param([200] * 9 + [4] * 8 + [200] * 9, [*range(9, 17)], id="a week, in hindsight"),
        pytest.param([200] * 3 + [0] * 30, [*range(3, 33)], id="no clicks are never a level"),
        pytest.param([200] * 9 + [100], [], id="halved"),
        pytest.param([200] * 9 + [400], [], id="doubled"),
        pytest.param([200] * 9 + [10] * 9, [], id="a lasting fall"),
        pytest.param([200] * 9 + [2000] * 9, [], id="a lasting rise"),
        pytest.param([round(2000 * 0.85**n) for n in range(30)], [], id="a steep slide"),
        pytest.param([3, 4, 2, 5, 3, 0], [], id="too thin to tell"),
        pytest.param([0, 0, 0], [], id="no click yet"),
    ],
)
def test_verdicts(clicks, broken):
    assert faults(clicks) == broken


@pytest.mark.parametrize("level", [10, 2000])
def test_training_resumes_on_the_fifth_day_of_a_new_level(level):
    assert 9 in faults([200] * 9 + [level])
    assert 13 not in faults([200] * 9 + [level] * 5)


def test_a_few_stray_views_convict_no_full_day():
    assert faults([1, 200], [5, 10_000]) == []


def test_a_restless_board_gets_more_room_but_an_outage_still_shows():
    restless = [100, 300, 150, 400, 200, 120, 350, 250]
    assert faults([200] * 8 + [50]) == [8]
    assert faults([*restless, 50]) == []
    assert faults([*restless, 10]) == [8]


def test_the_settings_switch_it_off_and_say_what_lasts():
    assert faults([200, 200, 0], 10_000, "monitoring.tracking=null") == []
    assert faults([200] * 9 + [4] * 3, 10_000, "monitoring.outage_days=1") == []


@pytest.mark.parametrize("mean", [2, 10, 50, 1000])
def test_chance_convicts_no_day_of_a_board_that_halves_and_recovers(mean):
    rates = mean * np.tile(np.repeat([1, 0.5], 10), 50)
    assert len(faults(np.random.default_rng(0).poisson(rates).tolist())) <= 1


@pytest.mark.system
def test_upworthys_drift_costs_at_most_one_night_in_two_years(make_context, shared_data):
    context = make_context()
    ingest(context, shared_data / "upworthy" / "counts.csv.gz")
    warehouse = Warehouse.open(context)
    assert len(warehouse.days()) == 691
    assert sum(day in exclusions(warehouse, day, 1) for day in warehouse.days()) <= 1
    assert exclusions(warehouse) == {}


@pytest.mark.parametrize(
    ("applications", "lost"),
    [
        ([0, 0, 5, 20, 40, 45, 50], []),  # they begin to be logged, and most come late
        ([50, 50, 25, 50], []),
        ([50, 50, 0, 2, 50], [2, 3]),
        ([50, 50, 0, 0, 0, 0, 0, 0], [2, 3, 4, 5, 6, 7]),
        ([50, 50, 5, 5, 5, 5], [2, 3, 4, 5]),
        ([50, 50, 5, 5, 5, 5, 5, 5], []),  # a new level
        ([3] * 10 + [0], []),
        ([3] * 10 + [0] * 5, [10, 11, 12, 13, 14]),
        ([1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0], []),
    ],
)
def test_only_a_clear_fall_in_applications_is_an_outage(applications, lost):
    days = [Traffic(date(2026, 3, 1 + at), 200, made) for at, made in enumerate(applications)]
    assert [one.day - 1 for one in application_outages(days, load_settings().monitoring)] == lost
