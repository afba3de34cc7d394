import shutil

import pandas as pd
import pyarrow.compute as pc
import pytest
from sklearn.metrics import log_loss

from clicklens import load_ranker
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift, write_logs
from clicklens.evidence import pages
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.measuring import replays
from clicklens.lifecycle.publishing.history import recent_history
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.serving.loading import open_ranker
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.warehouse import Warehouse
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.system

SCENARIO = PageScenario(days=9, jobs=150, mean_views=60, sponsored=0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Runs on the 1st, the 7th and the 9th of March."""
    folder = tmp_path_factory.mktemp("pages")
    board = PlainBoard(write_logs(SCENARIO, folder / "source").logs, folder / "workspace")
    board.deliver(*range(1, 10))
    for day in (1, 7, 9):
        board.run(day=day, with_report=day == 9)
    return board


@pytest.fixture
def board(trained, tmp_path):
    return PlainBoard(trained.logs, shutil.copytree(trained.root, tmp_path / "copy"))


def measures(board, day):
    history = recent_history(board.context(), board.state(), board.day(day))
    return {(m.metric, m.segment): m for m in history if m.day == board.day(day)}


def restate(board, change):
    """Rewrite the last day's views."""
    path = board.workspace.logs / "views-2026-03-09.csv"
    change(pd.read_csv(path)).to_csv(path, index=False)
    board.command("ingest")


def test_the_interval_holds_the_true_lift(trained):
    found = trained.command("replay", "--start", "2026-03-08", "--model", trained.night(7).model)
    simulation = simulate_pages(SCENARIO)
    views = simulation.views.filter(pc.field("day") >= trained.day(8))
    asked = views.select(["job_id", "query", "timestamp", "device"]).to_pandas()
    ranker = load_ranker(trained.root, trained.night(7).model)
    truth = true_lift(views, ranker.predict(asked, jobs=simulation.jobs.to_pandas()), SCENARIO)
    assert 0 < found["low"] < truth < found["high"] < 0.4
    assert found["pages"] == (views.to_pandas().groupby("search_id").size() > 1).sum()
    assert found["revenue"] is None and found["summary"][0].startswith("Forecast")


def test_each_day_meets_the_model_that_was_live_before_it(trained):
    found = trained.command("replay", "--start", "2026-03-07", "--end", "2026-03-08")
    assert list(found["models"].values()) == [trained.night(1).model, trained.night(7).model]
    found = trained.command("replay", "--start", "2026-02-01", "--end", "2026-03-02")
    assert found["summary"][-1] == "Left out, as no model was live before them: 2026-03-01."


def test_the_night_records_and_reports_the_commands_figure(trained):
    found, lift = trained.command("replay"), measures(trained, 9)["lift", None]
    assert (lift.value, lift.low, lift.high) == (found["lift"], found["low"], found["high"])
    report = trained.night(9).artifact(trained.context(), "report").file("report.html").read_text()
    _, gain = found["summary"][0].split(" would win ")
    assert "more clicks" in gain and f"would win {gain}" in report


def test_the_forecast_of_a_model_that_was_rolled_back_is_not_the_headline(board):
    for day in (9, 7):
        board.command("models", "rollback")
        headline = board.command("status")["headline"]
        assert headline["day"] == str(board.day(day)) and board.live() in headline["summary"][0]


def test_a_model_that_learned_from_the_days_is_said_to_be_flattered(trained):
    assert "flatters" in trained.command("replay", "--model", trained.night(9).model)["summary"][-1]


def test_a_sample_of_the_pages_gives_a_wider_interval(trained, monkeypatch):
    whole = trained.command("replay")
    monkeypatch.setattr(pages, "MOST_PAGES", 60)
    sampled = trained.command("replay")
    assert sampled["pages"] == whole["pages"]
    assert sampled["high"] - sampled["low"] > 1.5 * (whole["high"] - whole["low"])


@pytest.mark.parametrize("setting", ["sponsored_slots: [1, 4]", "formula: relevance"])
def test_the_replayed_order_is_the_one_that_rank_gives(board, monkeypatch, setting):
    for path in board.workspace.logs.glob("jobs-*"):
        jobs = pd.read_csv(path)
        jobs.assign(bid=(jobs.job_id % 9 - 5).clip(lower=0)).to_csv(path, index=False)
    board.workspace.settings_file.write_text(f"{board.SETTINGS}ranking: {{{setting}}}")
    board.command("ingest")
    context, replayed = board.context(), []
    window = prepare_window(context, WindowBounds.of(Warehouse.open(context), board.day(7)))
    model = board.night(7).artifact(context, "model")
    ranker = open_ranker(context, ModelAndWindow(model, window.features, window.bounds))
    monkeypatch.setattr(
        replays, "_is_by_engine", lambda *day: replayed.append(day) or day[0].is_clicked
    )
    board.command("replay", "--end", "2026-03-08")

    [(moved, rows)] = replayed
    views = rows.to_pandas().assign(moved=moved.moved).query("page < 250")
    jobs = pd.read_csv(board.workspace.logs / "jobs-2026-03-08.csv")
    is_same = [
        list(page.sort_values("moved").job_id)
        == list(
            ranker.rank(query, page.job_id, context=dict(page.context.iloc[0]), user_id=user).job_id
        )
        for (_, query, user), page in views.groupby(["page", "query", "user_id"])
        if not page.job_id.isin(jobs.job_id.astype(str)).any()
    ]
    assert len(is_same) > 100 and sum(is_same) / len(is_same) >= (
        0.9 if "formula" in setting else 1
    )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda views: views.drop(columns=["search_id", "user_id"]), "no pages"),
        (lambda views: views.drop(columns="position"), "no positions"),
        (lambda views: views.drop(columns="query"), "without the query"),
        (
            lambda views: views.assign(
                search_id=views.search_id.where(views.index < 200, -views.index)
            ),
            "needs 30 pages",
        ),
    ],
)
def test_it_says_when_the_pages_cannot_tell(board, change, reason):
    restate(board, change)
    found = board.command("replay")
    assert (found["lift"], found["low"], found["high"]) == (None, None, None)
    assert reason in found["reason"]


def test_it_says_when_there_is_no_curve_and_takes_one_from_the_settings(board):
    assert (
        "position.enabled" in board.command("replay", "--set", "position.enabled=false")["reason"]
    )
    restate(board, lambda views: views.assign(position=views.job_id % 10 + 1))
    assert "too seldom" in board.command("replay", "--set", "window_days=1")["reason"]
    flat = board.command("replay", "--set", "position.curve=[1]")
    assert (flat["lift"], flat["low"], flat["high"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--start", "2026-03-05", "--end", "2026-03-04"], 2, "is after"),
        (["--end", "2026-04-01"], 1, "No sound day"),
        (["--end", "2026-03-01"], 1, "No model was live"),
        (["--model", "0123"], 1, "0123"),
        (["--set", "exclude_days=[2026-03-09]"], 1, "No sound day"),
    ],
)
def test_a_replay_of_nothing_is_refused(trained, arguments, status, message):
    assert message in trained.command("replay", *arguments, status=status)["error"]


def test_the_search_model_is_judged_on_the_next_views(trained):
    found = measures(trained, 9)
    calibration = found["search_calibration", None]
    assert calibration.low < 1 < calibration.high and ("search_calibration", "new ads") in found
    assert found["search_gain", None].value > 0.01
    assert not any(measure.alert for measure in found.values())

    simulation = simulate_pages(SCENARIO)
    views = simulation.views.filter(pc.field("day") == trained.day(9)).to_pandas()
    asked = views[["job_id", "query", "timestamp", "device", "position"]]
    ranker = load_ranker(trained.root, trained.night(7).model)
    chance = ranker.predict(asked, jobs=simulation.jobs.to_pandas())
    assert found["search_log_loss", None].value == pytest.approx(log_loss(views.clicked, chance))


def test_two_models_are_compared_on_days_that_neither_learned_from(trained):
    new, old = trained.night(7).model, trained.night(1).model
    found, back = (trained.command("models", "compare", *pair) for pair in [(new, old), (old, new)])
    assert (found["compared"], found["days"]) == ("search models", ["2026-03-08", "2026-03-09"])
    assert found["better"] == back["better"] == new
    assert found["difference"] == pytest.approx(found["log_loss_a"] - found["log_loss_b"])
    assert (found["low"], found["high"]) == pytest.approx((-back["high"], -back["low"]))
    same = trained.command("models", "compare", new, new)
    assert (same["low"], same["high"], same["better"]) == (0, 0, None)
    refused = trained.command("models", "compare", trained.night(9).model, old, status=1)
    assert "neither model learned from" in refused["error"]


def test_each_night_compares_the_live_model_with_last_weeks(trained):
    assert measures(trained, 9)["against_last_week", trained.night(1).model].value < 0
    assert not any(metric == "against_last_week" for metric, _ in measures(trained, 7))
