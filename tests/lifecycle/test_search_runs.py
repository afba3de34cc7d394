"""The search model in the daily flow: validated, gated and rolled back with the ad model."""

import shutil
from datetime import date

import numpy as np
import pytest

from clicklens.ctr.ad.model.parts import logit_parts, part_names
from clicklens.ctr.estimates import Estimate
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.training.logs import gather_searches
from clicklens.ctr.search.training.results import (
    ForwardValidation,
    SearchSummary,
    UserGain,
    UserSummary,
)
from clicklens.ctr.search.training.trainer import train_search_model
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.gate.rules import GateFindings, decide
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.stored import SHIFTS, load_ad_model, load_search_model, load_window
from clicklens.warehouse import Warehouse
from tests.simulated_board import PlainBoard


class SearchBoard(PlainBoard):
    def model(self, night):
        return night.artifact(self.context(), "model")


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    scenario = PageScenario(days=4, start=PlainBoard.day(1), jobs=200, mean_views=60)
    logs = write_logs(scenario, tmp_path_factory.mktemp("pages")).logs
    board = SearchBoard(logs, tmp_path_factory.mktemp("two-days"))
    board.deliver(1, 2).run(with_report=True)
    return board


@pytest.fixture
def searched(two_days, tmp_path):
    return SearchBoard(two_days.logs, shutil.copytree(two_days.root, tmp_path / "workspace"))


def test_a_run_validates_it_on_the_last_day_and_reports_it(two_days):
    night = two_days.night(2)
    summary = SearchSummary.read(two_days.model(night))
    assert summary.validation.first_day == two_days.day(2)
    assert summary.validation.gain_low > 0
    by_device = dict(zip(summary.by_context[0].values, summary.by_context[0].factors, strict=True))
    assert by_device["mobile"] < 1 < by_device["desktop"]
    assert summary.by_age.factors[0] > summary.by_age.factors[-1]
    assert "On unseen searches, it makes" in night.decision.reason
    report = night.artifact(two_days.context(), "report").file("report.html").read_text()
    assert "How well the ad fits the search" in report and "The ad is less than a day old" in report


def test_later_logs_do_not_change_a_days_weights(searched, tmp_path):
    other = SearchBoard(searched.logs, tmp_path / "other").deliver(1, 2, 3, 4)
    other.run(day=2)
    assert other.weights(2) == searched.weights(2)


def test_a_clearly_worse_one_is_refused(searched):
    live = searched.live()
    absurd = searched.deliver(3).run("position.curve=[1, 0.01]")
    assert absurd.decision.action == "refused"
    assert "in searches, it is clearly worse" in absurd.decision.main_reason
    assert searched.live() == live
    assert searched.run().decision.action == "promoted"


def test_a_rollback_brings_the_earlier_one_back(searched):
    searched.deliver(3).run()
    searched.command("models", "rollback")
    live = searched.context().artifacts.get("model", searched.live())
    assert load_search_model(live).day == searched.day(2)


def test_there_is_none_under_the_preset_or_without_queries(searched, tmp_path):
    assert load_search_model(searched.model(searched.run(preset="classic"))) is None
    plain = PlainBoard(None, tmp_path / "plain")
    plain.write("jobs.csv", "job_id,title", *(f"{n},word{n % 7}" for n in range(200)))
    rows = (f"2026-03-01,{n},100,{1 + n % 7}" for n in range(200))
    night = plain.write("counts.csv", "date,job_id,views,clicks", *rows).run()
    assert load_search_model(night.artifact(plain.context(), "model")) is None


def test_a_sample_keeps_every_click_and_nearly_each_jobs_views(two_days):
    context = two_days.context("search.max_rows=5000")
    window = load_window(context, two_days.night(2).artifact(context, "features"))
    with Warehouse.open(context).window(two_days.day(2), 7) as connection:
        logs = gather_searches(connection, window.jobs.ids, context.settings.search)
    rows = logs.rows
    assert len(rows) <= 5000 < window.record.views.sum() / 3
    views, clicks = (np.bincount(rows["job"], rows[n], len(window)) for n in ("shown", "clicks"))
    np.testing.assert_array_equal(clicks, window.record.clicks)
    assert np.abs(views - window.record.views).max() < 10

    # The simulator has no effect of an ad at a position. A sample must not invent one.
    model = two_days.model(two_days.night(2))
    ad_model = load_ad_model(model)
    shifts = np.load(context.artifacts.input_of(model, "ad-fit").file(SHIFTS))
    ads = ScoredAds(window.jobs, part_names(ad_model), logit_parts(ad_model, window.jobs), shifts)
    trained = train_search_model(ads, ad_model.position, logs, None, ["device"], context.settings)
    effects = trained.model.factors[0].effects
    pairs = {one.kind.name: one.sigma for one in effects if one.kind.name.startswith("ad ×")}
    assert "ad × position" not in pairs and max(pairs.values(), default=0) < 0.4


def validation(low, high, clicks=500):
    figures = dict.fromkeys(ForwardValidation.model_fields, 1.0)
    gains = {"gain": (low + high) / 2, "gain_low": low, "gain_high": high}
    return ForwardValidation(**figures | gains | {"first_day": date(2026, 3, 2), "clicks": clicks})


@pytest.mark.parametrize(
    ("ad_gain", "search", "excess", "action"),
    [
        (0.0, validation(0.02, 0.06), None, "promoted"),
        (0.0, validation(-0.01, 0.06), None, "refused"),
        (-0.1, validation(0.02, 0.06), None, "refused"),
        (0.1, validation(-0.02, 0.01), None, "promoted"),
        (0.1, validation(-0.03, -0.01), None, "refused"),
        (0.1, validation(0.02, 0.06), Estimate(0.02, 0.002, 99), "refused"),
        (0.1, validation(0.02, 0.06), Estimate(0.02, 0.02, 99), "promoted"),
    ],
)
def test_one_decision_covers_both_models(make_context, ad_gain, search, excess, action):
    context = make_context()
    state = State().with_decision(Decision(action="promoted", model="live"))
    findings = GateFindings(ad_gain, search=search, search_excess=excess)
    assert decide(findings, RunOptions(), state, context.settings.gate).action == action


def users(**highs):
    gains = {n: UserGain(gain=h - 0.01, gain_low=h - 0.02, gain_high=h) for n, h in highs.items()}
    unjudged = {"clicks": None, "applications": None}
    return UserSummary(users=99, views=9999, known_share=0.5, **unjudged | gains)


GOOD, BAD, WORSE = (0.01, 0.03), (-0.09, -0.05), Estimate(0.05, 0.005, 99)


@pytest.mark.parametrize(
    ("applications", "excess", "by_users", "refusal"),
    [
        (validation(*GOOD), Estimate(0.05, 0.05, 99), users(clicks=0.001, applications=0), None),
        (validation(*BAD), None, None, "prediction of applications does clear harm (7.0% more"),
        (validation(*GOOD), WORSE, None, "applications, it is clearly worse"),
        (None, None, users(clicks=-0.02), "to predict clicks does clear harm (3.0% more"),
        (
            validation(*GOOD),
            None,
            users(applications=-0.02),
            "to predict applications does clear harm",
        ),
        (validation(*BAD, clicks=49), WORSE, users(applications=-0.02), None),
    ],
)
def test_it_covers_applications_and_users_too(
    make_context, applications, excess, by_users, refusal
):
    state = State().with_decision(Decision(action="promoted", model="live"))
    findings = GateFindings(
        0.1, applications=applications, application_excess=excess, users=by_users
    )
    decision = decide(findings, RunOptions(), state, make_context().settings.gate)
    assert decision.action == ("refused" if refusal else "promoted")
    assert refusal in decision.main_reason if refusal else "clear harm" not in decision.reason
