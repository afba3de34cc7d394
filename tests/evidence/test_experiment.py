from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clicklens.evidence.experiment import compare_arms
from clicklens.evidence.headline import NightLift
from clicklens.evidence.wording import experiment_in_words

FIRST = date(2026, 3, 1)


def visits(seed=0, days=4, users=3000, lift=0.0, share=0.1, spread=0.7, rate=0.4, bid=1.0):
    """Users who return and differ. `lift`, `share` and `rate` may have a value for each day."""
    random = np.random.default_rng(seed)
    activity, keenness = random.lognormal(-(spread**2) / 2, spread, (2, users))
    day, user = np.nonzero(pages := random.poisson(activity, (days, users)))
    lift, share, rate = (np.broadcast_to(one, days)[day] for one in (lift, share, rate))
    is_model, pages = random.random(users)[user] >= share, pages[day, user]
    clicks = random.poisson(pages * rate * keenness[user] * (1 + lift * is_model))
    return pd.DataFrame(
        {
            "day": np.array([FIRST + timedelta(one) for one in range(days)])[day],
            "variant": np.where(is_model, "model", "control"),
            "visitor": user,
            "is_user": True,
            "pages": pages,
            "clicks": 1.0 * clicks,
            "applications": 0.0,
            "revenue": clicks * np.where(is_model, bid, 1),
        }
    )


def compared(rows, share=0.1, control="control"):
    return compare_arms(pa.Table.from_pandas(rows), control, share)


def test_one_day_agrees_with_the_jackknife_over_users():
    rows = visits(days=1, lift=0.3, share=0.5)
    sums = rows.groupby("variant")[["clicks", "pages"]].transform("sum")
    rates = (sums.clicks / sums.pages).groupby(rows.variant).first()
    without = (sums.clicks - rows.clicks) / (sums.pages - rows.pages) / (sums.clicks / sums.pages)
    clicks = compared(rows).headline.clicks
    assert clicks.lift == pytest.approx(rates["model"] / rates["control"] - 1)
    width = np.log1p(clicks.high) - np.log1p(clicks.low)
    assert width == pytest.approx(2 * 1.96 * np.linalg.norm(np.log(without)), rel=0.05)


@pytest.mark.parametrize("lift", [0, 0.2])
def test_the_interval_holds_the_truth_though_users_return_and_differ(lift):
    found = [compared(visits(seed, users=1000, lift=lift, spread=1)) for seed in range(60)]
    assert sum(one.headline.clicks.low <= lift <= one.headline.clicks.high for one in found) >= 54
    assert not any(one.headline.worse_since or one.intended_share for one in found)


def test_a_change_of_share_is_neither_a_lift_nor_a_fault():
    rows = visits(users=20_000, share=[0.9, 0.9, 0.1, 0.1], rate=[0.2, 0.2, 0.6, 0.6])
    found = compared(rows)
    arm = found.headline
    assert arm.clicks.lift == pytest.approx(0, abs=0.05)
    assert arm.control_clicks_per_page == pytest.approx(0.4, abs=0.02)
    assert arm.clicks_per_page / arm.control_clicks_per_page == pytest.approx(1 + arm.clicks.lift)
    assert found.intended_share is None


def test_only_days_with_both_arms_count():
    found = compared(visits(share=[1, 0.1, 0.1, 0]))
    assert [day.day for day in found.headline.days] == [2, 3]
    assert "same day" in compared(visits(share=[1, 1, 0, 0])).reason


@pytest.mark.parametrize(
    ("share", "name", "intended"),
    [(0.13, "model", 0.1), (0.5, "model", 0.1), (0.5, "B", None), (0.4, "B", 0.5)],
)
def test_shares_that_are_off_are_told(share, name, intended):
    found = compared(visits(share=share).replace("model", name))
    assert found.intended_share == intended
    assert ("shares are off" in experiment_in_words(found)[-1]) == bool(intended)


def test_searches_may_be_assigned_though_users_are_logged():
    found = []
    for seed in range(20):
        rows = visits(seed, share=0)
        is_control = np.random.default_rng([seed, 1]).random(len(rows)) < 0.1
        found.append(compared(rows.assign(variant=np.where(is_control, "control", "model"))))
    assert not any(one.intended_share for one in found)
    assert sum(one.headline.clicks.side == 0 for one in found) >= 17


@pytest.mark.parametrize(
    ("options", "since"),
    [
        ({"lift": -0.4}, 1),
        ({"lift": -1}, 1),
        ({"bid": 0.5}, 1),
        ({"lift": -0.4, "bid": 3}, None),
        ({"days": 14, "lift": [0.5] * 7 + [-0.4] * 7}, 8),
    ],
)
def test_a_clear_loss_is_found_unless_it_buys_a_clear_gain(options, since):
    assert compared(visits(**options)).headline.worse_since == (since and date(2026, 3, since))


def test_fewer_clicks_for_more_applications_is_a_trade():
    rows = visits(lift=-0.4)
    arm = compared(
        rows.assign(applications=rows.clicks * (1 + 2 * (rows.variant == "model")))
    ).headline
    assert arm.applications.lift == pytest.approx(3 * (1 + arm.clicks.lift) - 1)
    assert arm.clicks.side < 0 and arm.worse_since is None


def test_the_days_that_it_asks_for_give_a_clear_answer():
    short = compared(visits(days=2, lift=0.1, spread=0)).headline
    assert short.clicks.side == 0
    options = {"days": 2 + short.more_days, "lift": short.clicks.lift, "spread": 0}
    longer = [compared(visits(seed, **options)).headline for seed in range(1, 21)]
    assert 12 <= sum(one.clicks.side for one in longer) < 20
    assert all((one.more_days is None) == bool(one.clicks.side) for one in longer)


def test_an_estimate_that_is_zero_by_chance_does_not_ask_for_years():
    rows = visits(days=2, users=500)
    rates = rows.groupby("variant").clicks.transform("sum")
    level = rows.assign(clicks=rows.clicks / rates * rows.groupby("variant").pages.transform("sum"))
    arm = compared(level).headline
    assert abs(arm.clicks.lift) < 0.02 and arm.clicks.high > 0.2
    assert 10 <= arm.more_days <= 16


def test_it_says_how_long_applications_need():
    rows = visits(days=2, lift=0.1, spread=0)
    wait = compared(rows).headline.more_days
    assert "applications" not in " ".join(experiment_in_words(compared(rows)))
    words = experiment_in_words(compared(rows.assign(applications=rows.clicks, clicks=rows.pages)))
    assert f"on applications needs roughly {wait} more days, if the true" in " ".join(words)

    # 30 applicants in two days. A tenth of the visitors are in the control group, which needs 10.
    words = experiment_in_words(compared(rows.assign(applications=1.0 * (rows.index < 30))))
    assert "At this traffic, a first figure on applications needs roughly 5 more days." in words


def test_a_few_visitors_give_no_figure():
    found = compared(visits(users=50))
    assert found.headline.clicks is None and "Wait for more days" in found.reason


def test_any_arm_that_loses_raises_the_alert():
    worse = visits(seed=1, lift=-0.6, users=2000).query("variant == 'model'")
    rows = pd.concat([visits(), worse.assign(variant="other", visitor=worse.visitor + 10_000)])
    lift = NightLift(day=FIRST + timedelta(3), experiment=compared(rows), replay=None)
    [alert] = (one.alert for one in lift.measures(0.1) if one.metric == "measured_lift")
    assert "the variant 'other' has done clearly worse" in alert


def test_a_share_that_is_raised_during_the_last_day_is_no_fault():
    assert compared(visits(share=[0.1, 0.1, 0.1, 0.2]), share=0.3).intended_share is None
    assert compared(visits(share=[0.1, 0.1, 0.1, 0.2]), share=0.1).intended_share == 0.1


def test_a_placeholder_for_anonymous_users_is_pointed_out():
    rows = visits()
    rows.loc[rows.index[rows.variant == "model"][0], "pages"] = 10_000
    assert "One user_id has" in compared(rows).notes[0]
