"""Monitoring, exclusions and the gate, through the real backfill."""

from datetime import date, timedelta

import numpy as np
import pytest

from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.flows.runtime.launch import launch
from clicklens.lifecycle.stored import load_ad_model
from clicklens.warehouse import Warehouse

pytestmark = pytest.mark.system


def backfill(context, scenario, **options):
    write_logs(scenario, context.workspace.root)
    days = {"start": scenario.start, "end": scenario.end} | options
    return launch(context, "backfill", **days).nights


def sql(context, query):
    with Warehouse.open(context).relations() as connection:
        return connection.execute(query).fetchall()


def weights(context, night):
    return load_ad_model(night.artifact(context, "model")).coef


def test_a_broken_day_alerts_leaves_the_live_model_and_harms_no_later_one(make_context):
    broken_day = date(2026, 3, 2)
    sound = Scenario(days=3, jobs=200, mean_views=60, turnover=0.3)
    context = make_context("cv.repeats=1")
    before, broken, after = backfill(
        context, sound.model_copy(update={"broken_days": (broken_day,)})
    )

    assert [alert.kind for alert in broken.alerts] == ["tracking"]
    assert (broken.model, broken.live) == (None, before.model)
    assert (after.excluded, after.alerts) == ([broken_day], [])
    assert sql(context, "select day, metric from monitoring where alert is not null") == [
        (broken_day, "click_rate")
    ]
    judged = "select day, model from monitoring where metric = 'gain'"
    assert sql(context, judged) == [(after.day, before.model)]

    # The model is that of a board whose tracking never broke, and which left the day out by name.
    control = make_context("cv.repeats=1", f"exclude_days=[{broken_day}]", name="control")
    [unharmed] = backfill(control, sound, start=sound.end)
    assert np.array_equal(weights(context, after), weights(control, unharmed))


def test_a_broken_first_day_is_found_without_a_model_or_a_run_of_its_own(make_context):
    scenario = Scenario(days=2, jobs=200, mean_views=60, broken_days=(date(2026, 3, 1),))
    [night] = backfill(make_context("cv.repeats=1"), scenario, start=scenario.end)
    assert (night.outcome, night.excluded) == ("trained", [scenario.start])
    [alert] = night.alerts
    assert alert.message.startswith("Tracking looks broken on 2026-03-01")


def test_a_day_of_zeros_is_measured_as_itself(make_context):
    context = make_context()
    context.workspace.logs.mkdir(parents=True)
    rows = [f"2026-03-0{day},a,{views},0" for day, views in enumerate([900, 900, 900, 0], 1)]
    (context.workspace.logs / "counts.csv").write_text(
        "\n".join(["date,job_id,views,clicks", *rows])
    )
    day = date(2026, 3, 4)
    [night] = launch(context, "backfill", start=day, end=day).nights
    assert [alert.kind for alert in night.alerts] == ["volume"]
    assert sql(context, "select metric, value from monitoring") == [
        ("views", 0),
        ("click_rate", None),
    ]


@pytest.mark.slow
def test_thin_days_are_pooled_and_a_lost_history_is_restored(make_context):
    context, scenario = make_context("cv.repeats=1"), Scenario(days=5, jobs=200)
    nights = backfill(context, scenario.until(scenario.end - timedelta(1)), every=9)
    found = nights[-1].artifact(context, "monitoring").read_json("monitoring.json")
    assert found["first_day"] == "2026-03-02"
    history = sql(context, "from monitoring")
    context.workspace.monitoring.unlink()
    backfill(context, scenario, start=scenario.end)
    assert sql(context, "from monitoring where day < '2026-03-05'") == history


@pytest.mark.slow
@pytest.mark.parametrize("max_jobs", [20_000, 3_000])
def test_the_gate_refuses_a_crippled_model_but_not_a_sampled_round(make_context, max_jobs):
    scenario = Scenario(days=3, jobs=5000, turnover=0.9, mean_views=100)
    usual = "cv.repeats=1", f"cv.max_jobs={max_jobs}", "gate.min_gain=-1"
    _, second = backfill(make_context(*usual), scenario.until(scenario.end - timedelta(1)))
    assert second.decision.action == "promoted"
    assert "new to both" in second.decision.reason
    crippled = make_context(*usual, "training.sigma=0.0001")
    [third] = backfill(crippled, scenario, start=scenario.end)
    assert (third.decision.action, third.live) == ("refused", second.model)
    assert "is clearly worse" in third.decision.reason


@pytest.mark.slow
@pytest.mark.parametrize(("jobs", "seed"), [(100, 11), (500, 12), (2000, 0)])
def test_sixty_stable_days_raise_at_most_two_alerts(make_context, jobs, seed):
    context = make_context("cv.repeats=1")
    nights = backfill(context, Scenario(days=60, jobs=jobs, seed=seed), every=7)
    alerts = [alert.message for night in nights for alert in night.alerts]
    print(f"{jobs} jobs: {alerts}")
    assert len(alerts) <= 2
    assert not any(night.excluded for night in nights)
    [(judged,)] = sql(context, "select count(distinct day) from monitoring where metric = 'gain'")
    assert judged >= 50


@pytest.mark.slow
def test_upworthys_doubling_shows_and_training_goes_on(make_context, shared_data):
    context = make_context("cv.repeats=2")
    span = {"start": date(2013, 6, 1), "end": date(2013, 7, 30)}
    nights = launch(context, "backfill", logs=shared_data / "upworthy", **span).nights
    outcomes = [night.outcome for night in nights]
    assert (outcomes.count("empty"), outcomes.count("trained")) == (8, 52)
    assert not any(night.excluded for night in nights)
    assert nights[-1].live in {night.model for night in nights[-7:]}

    risen = "select max(value) from monitoring where metric = 'level' and alert like '%risen%'"
    assert sql(context, f"{risen} and segment = 'week'")[0][0] > 2
    [(june,), (july,)] = sql(
        context,
        "select median(value) from monitoring where metric = 'click_rate' "
        "group by month(day) order by month(day)",
    )
    assert july / june > 2
