"""One figure of the lift everywhere: a forecast before a launch, and a measurement after it."""

import shutil
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest

from clicklens import load_ranker
from clicklens.cli.run import describe
from clicklens.cli.simulate import live_order
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift, write_logs
from clicklens.report.index import write_index
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.system

SCENARIO = PageScenario(
    days=4, jobs=120, mean_views=120, queries=100, noise=0.5, shuffle=0.5, sponsored=0.2
)
HALF = "experiment.control_share=0.5"


class PagesBoard(PlainBoard):
    SETTINGS = PlainBoard.SETTINGS + "context_columns: [device]\n"

    def serve(self, day, change=lambda served: served, share=HALF):
        """Add a day, whose searches go through the live ranker."""
        serve = live_order(self.context(share))
        longer = SCENARIO.until(SCENARIO.start + timedelta(day - 1))
        write_logs(longer, self.root, serve=lambda searches: change(serve(searches)))

    def rewrite(self, pattern, change):
        for path in self.workspace.logs.glob(pattern):
            change(pd.read_csv(path)).to_csv(path, index=False)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("launch")
    board = PagesBoard(write_logs(SCENARIO, root).logs, root)
    board.run(day=3)
    return board


@pytest.fixture
def board(trained, tmp_path):
    return PagesBoard(trained.logs, shutil.copytree(trained.root, tmp_path / "copy"))


@pytest.fixture
def front_page(board, browser):
    def read():
        write_index(board.context())
        page.goto(board.workspace.index_page.as_uri())
        return page

    with browser.new_page() as page:
        yield read


def test_where_bids_reverse_the_sign_everything_shows_the_loss(board, front_page):
    simulation = simulate_pages(SCENARIO)
    views = simulation.views.filter(pc.field("day") == SCENARIO.end)
    bids = np.exp(4 - 4 * simulation.views.to_pandas().groupby("job_id").ctr.mean().rank(pct=True))
    board.rewrite(
        "jobs-*", lambda jobs: jobs.assign(bid=jobs.job_id.astype(str).map(bids).round(2))
    )
    board.run(day=4)

    replay, headline = board.command("replay"), board.command("status")["headline"]
    unbid = board.command("replay", "--set", "ranking.use_bids=false")
    assert replay["high"] < 0 < unbid["low"] and replay["revenue"]["low"] > 0
    assert headline == {
        "kind": "forecast",
        "day": "2026-03-04",
        "worse_since": None,
        "goal": "clicks",
        "about": f"model {board.night(3).model}",
    } | {
        name: replay[name] for name in ("lift", "low", "high", "applications", "revenue", "summary")
    }
    page = front_page()
    assert replay["summary"][0] in page.locator("#what-has-it-won .warning").inner_text()
    assert "fewer clicks" in replay["summary"][0] and "more clicks" not in page.inner_text("main")

    asked = views.select(["job_id", "query", "timestamp", "device"])
    chances = load_ranker(board.root, board.night(3).model).predict(asked)
    truth = true_lift(views, chances * bids[views["job_id"].to_pylist()], SCENARIO)
    assert replay["low"] < truth < replay["high"]


def test_after_a_launch_the_headline_is_the_measured_lift(board, front_page, webhook):
    board.serve(5)
    night = board.run(HALF, webhook.setting, with_report=True)
    won = pd.read_csv(board.root / "truth" / "arms-2026-03-05.csv", index_col="variant").clicks
    experiment, headline = (
        board.command("experiment", "--set", HALF),
        board.command("status")["headline"],
    )
    [arm] = experiment["variants"]
    assert 0 < headline["low"] < won["model"] / won["control"] - 1 < headline["high"]
    assert (headline["kind"], headline["lift"]) == ("measured", arm["clicks"]["lift"])
    assert headline["about"] == f"model {board.night(3).model}"
    assert describe(board.context(), night)["headline"]["summary"] == experiment["summary"]
    report = night.artifact(board.context(), "report").file("report.md").read_text()
    assert f"{headline['lift']:.0%} more clicks" in report
    assert experiment["summary"][0] in front_page().locator("#what-has-it-won .good").inner_text()
    assert not any(one["kind"] in ("measured_lift", "control_share") for one in webhook.messages)
    assert 0.9 * arm["control_pages"] < board.command("replay")["pages"] <= arm["control_pages"]


@pytest.mark.slow
def test_a_model_arm_that_is_clearly_worse_alerts_for_as_long_as_it_runs(board, webhook):
    def worst_first(served):
        is_model = np.array(served.variant) == "model"
        return replace(served, place=np.where(is_model, -served.place, served.place))

    board.serve(6, worst_first)  # one day has too few pages to be sure
    board.run(HALF, webhook.setting)
    [alert] = (one["text"] for one in webhook.messages if one["kind"] == "measured_lift")
    assert "clearly worse" in alert and alert in board.attention()["measured_lift"]
    board.serve(7, share="experiment.control_share=1")
    board.run("experiment.control_share=1")
    assert "measured_lift" not in board.attention()


def test_the_models_order_without_a_control_group_gives_no_figure(board):
    board.serve(5, share="experiment.control_share=0")
    board.command("ingest")
    assert "model's order already" in board.command("replay")["reason"]
    board.rewrite("views-2026-03-05.csv", lambda views: views.drop(columns="variant"))
    board.run()
    headline = board.command("status")["headline"]
    assert headline["lift"] is None and "model's order already" in headline["summary"][0]
    assert "no control group" in board.attention()["control_share"]
