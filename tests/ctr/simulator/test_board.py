from datetime import date

import numpy as np
import pytest
from scipy.special import logit

from clicklens.ctr.simulator import Scenario, simulate, unseen_jobs

BUSY = Scenario(days=3, jobs=1500, mean_views=80)


def events(scenario):
    board = simulate(scenario)
    return board.exposures.to_pandas().merge(board.jobs.select(["job_id", "ctr"]).to_pandas())


@pytest.fixture(scope="module")
def busy():
    return events(BUSY)


@pytest.fixture(scope="module")
def ads():
    return unseen_jobs(BUSY, 20_000).to_pandas().assign(logit=lambda ads: logit(ads.ctr))


def test_clicks_follow_the_true_ctr_and_curve(busy):
    expected = busy.views * busy.ctr * BUSY.position_curve[busy.position - 1]
    totals = busy.assign(expected=expected).groupby("position")[["clicks", "expected"]].sum()
    assert len(totals) == 10
    assert (abs(totals.clicks - totals.expected) < 4 * np.sqrt(totals.expected)).all()


def test_better_jobs_get_better_positions_yet_appear_at_several(busy):
    assert np.corrcoef(busy.ctr, busy.position)[0, 1] < -0.2
    assert busy.groupby("job_id").position.nunique().median() >= 6


def test_views_have_the_mean_asked_for_and_a_long_tail(busy):
    views = busy.groupby(["day", "job_id"]).views.sum()
    assert views.mean() == pytest.approx(80, rel=0.15)
    assert views.max() > 15 * views.median()


def test_without_positions_every_view_is_seen():
    rows = events(Scenario(days=1, mean_views=100, positions=False))
    assert rows.position.isna().all()
    assert rows.clicks.sum() == pytest.approx((rows.views * rows.ctr).sum(), rel=0.05)


def test_the_level_drifts_and_the_truth_is_that_of_the_last_day():
    rows = events(Scenario(days=2, mean_views=100, positions=False, drift=np.log(2)))
    days = rows.assign(true=rows.views * rows.ctr).groupby("day")[["clicks", "true"]].sum()
    assert list(days.clicks / days.true) == pytest.approx([0.52, 1.0], rel=0.06)


def test_a_broken_day_loses_its_clicks_and_nothing_else():
    sound, day = Scenario(days=3, jobs=500), date(2026, 3, 2)
    before, after = events(sound), events(Scenario(days=3, jobs=500, broken_days=[day]))
    assert after[after.day != day].equals(before[before.day != day])
    assert after.views.equals(before.views)
    assert after[after.day == day].clicks.sum() < 0.1 * before[before.day == day].clicks.sum()


def test_jobs_open_and_close():
    board = simulate(Scenario(days=3, jobs=200, turnover=0.1))
    jobs, rows = board.jobs.to_pandas(), board.exposures.to_pandas()
    assert (len(jobs), jobs.is_active.sum(), jobs.job_id.nunique()) == (240, 200, 240)
    rows = rows.merge(jobs)
    assert (rows.day >= rows.posted_at).all()
    assert rows[rows.day == rows.day.max()].is_active.all()


def test_ads_are_plausible(ads):
    assert ads.ctr.mean() == pytest.approx(BUSY.mean_ctr, rel=0.03)
    assert ads.description.str.split().str.len().mean() == pytest.approx(60, abs=2)
    assert len(set(" ".join(ads.description[:2000]).lower().split())) > 2000
    assert ads.groupby("employer")[["industry", "state"]].nunique().max().max() == 1
    assert (ads.bid > 0).all()


@pytest.mark.parametrize(
    ("column", "pattern", "effect"),
    [
        ("title", "(?i)^remote", 0.55),
        ("title", "!$", 0.25),
        ("title", "^[^a-z]*$", -0.4),
        ("description", "Unpaid", -0.35),
    ],
)
def test_words_and_looks_move_the_ctr(ads, column, pattern, effect):
    has = ads[column].str.contains(pattern)
    assert ads.logit[has].mean() - ads.logit[~has].mean() == pytest.approx(effect, abs=0.1)


def test_unseen_jobs_come_from_the_same_world(ads):
    jobs = simulate(Scenario(days=1, jobs=BUSY.jobs, mean_views=1)).jobs.to_pandas()
    assert not set(jobs.job_id) & set(ads.job_id)
    rates = [table.groupby("industry").ctr.mean() for table in (jobs, ads)]
    assert rates[0].corr(rates[1]) > 0.9


def test_the_seed_picks_the_board():
    first, again, other = (simulate(Scenario(days=1, jobs=50, seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert first.jobs != other.jobs
