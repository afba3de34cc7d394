"""Applications and returning users in the nightly run, and in all that measures it."""

import shutil

import numpy as np
import pandas as pd
import pytest

from clicklens import load_ranker
from clicklens.cli.run import describe
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift, write_logs
from clicklens.lifecycle.measuring import replays
from clicklens.lifecycle.publishing.history import measures_in
from tests.simulated_board import PlainBoard

SCENARIO = PageScenario(
    days=5, jobs=150, mean_views=90, turnover=0.02, sponsored=0, tastes=True, applications=True
)


class ApplyingBoard(PlainBoard):
    SETTINGS = (  # so few days cannot show the position curve well enough for a forecast
        f"{PlainBoard.SETTINGS}position.curve: {SCENARIO.position_curve.tolist()}\n"
        "ranking.goal: applications\n"
    )
    KINDS = (*PlainBoard.KINDS, "applications")

    def measures(self, number):
        monitoring = self.night(number).artifact(self.context(), "monitoring")
        return {one.metric: one for one in measures_in(monitoring) if one.segment is None}

    def summary(self, number):
        return SearchSummary.read(self.night(number).artifact(self.context(), "model"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Runs on the 3rd and the 4th of March."""
    folder = tmp_path_factory.mktemp("applications")
    board = ApplyingBoard(write_logs(SCENARIO, folder / "source").logs, folder / "workspace")
    board.deliver(1, 2, 3).run()
    board.deliver(4).run(with_report=True)
    return board


@pytest.fixture
def board(trained, tmp_path):
    return ApplyingBoard(trained.logs, shutil.copytree(trained.root, tmp_path / "copy"))


def replayed(board, monkeypatch, *arguments):
    """The command's answer, and the views with the positions that it gave them."""
    seen, as_served = [], replays.as_served

    def watched(warehouse, model, rows):
        pages = as_served(warehouse, model, rows)
        seen.append(rows.to_pandas().assign(moved=pages.moved))
        return pages

    monkeypatch.setattr(replays, "as_served", watched)
    return board.command("replay", *arguments), seen[-1]


@pytest.mark.parametrize(
    "setting",
    ["ranking.goal: applications", "ranking.goal: clicks", "personalisation.enabled: false"],
)
def test_the_replayed_order_is_the_one_that_the_pages_user_gets(board, monkeypatch, setting):
    board.workspace.settings_file.write_text(board.SETTINGS.partition("ranking")[0] + setting)
    ranker = load_ranker(board.root)  # as it is published at the end of the 4th
    board.deliver(5).command("ingest")
    views = replayed(board, monkeypatch)[1].query("page < 150")

    changed = pd.read_csv(board.logs / "jobs-2026-03-05.csv").job_id.astype(str)
    pages = [page for _, page in views.groupby("page") if not page.job_id.isin(changed).any()]
    differs_by_user = 0
    for page in pages:
        first = page.iloc[0]
        personal, impersonal = (
            list(
                ranker.rank(
                    first.query, page.job_id, context=dict(first.context), user_id=one
                ).job_id
            )
            for one in (first.user_id, None)
        )
        assert list(page.sort_values("moved").job_id) == personal
        differs_by_user += personal != impersonal
    assert len(pages) > 50 and (differs_by_user > 20) == ("goal" in setting)


def test_the_forecast_holds_both_true_lifts_and_leads_with_the_goal(trained):
    simulation = simulate_pages(SCENARIO.until(trained.day(4)))
    views = simulation.views.filter(np.equal(simulation.views["day"].to_pylist(), trained.day(4)))
    asked = views.select(["job_id", "user_id", "timestamp", "query", "device", "location"])
    ranker = load_ranker(trained.root, trained.night(3).model)
    chances = ranker.predict(
        asked.to_pandas().assign(timestamp=pd.Timestamp(trained.day(4))),
        jobs=simulation.jobs,
        outcome="application",
    )
    found = trained.command("replay")
    for outcome, lift in {"click": found, "application": found["applications"]}.items():
        assert lift["low"] < true_lift(views, chances, SCENARIO, outcome) < lift["high"]
    assert "applications" in found["summary"][0] and "clicks" in found["summary"][1]
    headline = trained.command("status")["headline"]
    assert (headline["applications"], headline["lift"]) == (found["applications"], found["lift"])
    assert headline["summary"] == found["summary"]


def test_a_night_measures_gates_and_reports_both_outcomes(trained):
    night, found = trained.night(4), trained.measures(4)
    assert found["application_calibration"].low < 1 < found["application_calibration"].high
    assert found["application_gain"].value > 0 and not night.alerts
    grounds = night.decision.grounds
    assert grounds.application_excess and [*grounds.user_gains] == ["clicks", "applications"]
    assert night.decision.action == "promoted" and "At predicting applications" in night.reason

    run, summary = describe(trained.context(), night), trained.summary(4)
    held_out = run["search"]["applications"]["validation"]
    assert held_out["applications"] < held_out["clicks"] == summary.validation.clicks
    notes = [note for note in run["notes"] if note.startswith(("Applications:", "Users:"))]
    report = night.artifact(trained.context(), "report").file("report.html").read_text()
    assert len(notes) == 2 and all(note[:40] in report for note in notes)


def test_applications_that_stop_raise_an_alert_and_teach_nothing(board):
    asked = pd.read_csv(board.logs / "views-2026-03-04.csv")[["job_id", "query", "timestamp"]]

    def conversion():
        ranker = load_ranker(board.root)
        return ranker.predict(asked, outcome="application").sum() / ranker.predict(asked).sum()

    before = conversion()
    night = board.deliver(5, kinds=PlainBoard.KINDS).run()
    assert [alert.kind for alert in night.alerts] == ["application_rate"]
    assert night.decision.action == "promoted" and "application_rate" in board.attention()
    assert board.summary(5).applications.clicks == board.summary(4).applications.clicks
    assert conversion() == pytest.approx(before, rel=0.07)


def test_models_are_compared_on_both_outcomes(board):
    board.deliver(5).command("ingest")
    found = board.command("models", "compare", board.night(4).model, board.night(3).model)
    applied = pd.read_csv(board.logs / "applications-2026-03-05.csv").view_id
    same_day = applied.isin(pd.read_csv(board.logs / "clicks-2026-03-05.csv").view_id).sum()
    compared = found["applications"]
    assert (compared["clicks"], compared["applications"]) == (found["clicks"], same_day)
    assert compared["low"] < compared["log_loss_a"] - compared["log_loss_b"] < compared["high"]


def test_a_goal_that_the_model_cannot_serve_is_an_alert(running_board):
    night = running_board.deliver(4).run("ranking.goal=applications")
    assert "the order is for clicks" in running_board.attention()["goal"] and night.model
    running_board.deliver(5).run()
    assert "goal" not in running_board.attention()
