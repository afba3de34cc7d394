"""A board whose ads have so few views each that none passes the filter."""

import numpy as np
import pandas as pd
import pytest

from clicklens import load_ranker
from clicklens.flows.runtime.connection import prefect_api
from tests.simulated_board import SimulatedBoard

pytestmark = pytest.mark.system

ADS, CLICKS, DAYS = 5053, 243, 8
TRADES = ["nurse", "driver", "cook", "teacher", "welder", "clerk"]


def write_sparse_logs(folder):
    """Each ad has one to four views, on pages of five. Ads for seniors are clicked more."""
    random = np.random.default_rng(0)
    jobs = pd.DataFrame({"job_id": range(ADS), "query": random.choice(TRADES, ADS)})
    jobs["title"] = random.choice(["senior ", "junior ", "night "], ADS) + jobs["query"]
    jobs.drop(columns="query").to_csv(folder / "jobs.csv", index=False)
    views = jobs.loc[jobs.index.repeat(random.integers(1, 5, ADS))].sample(frac=1, random_state=0)
    views = views.assign(view_id=range(len(views)), day=random.integers(DAYS, size=len(views)) + 1)
    views["timestamp"] = [f"2026-03-{day:02}T12:00:00" for day in views.day]
    page, place = divmod(views.groupby(["day", "query"]).cumcount(), 5)
    views["search_id"] = views.day.astype(str) + views["query"] + page.astype(str)
    views["position"] = place + 1
    appeal = (1 + 3 * views.title.str.contains("senior")) / views.position
    clicks = views.sample(CLICKS, weights=appeal, random_state=0)
    for day in range(1, DAYS + 1):
        for name, rows in {
            "views": views,
            "clicks": clicks[["day", "timestamp", "job_id", "view_id"]],
        }.items():
            rows = rows[rows.day == day].drop(columns=["day", "title"], errors="ignore")
            rows.to_csv(folder / f"{name}-2026-03-{day:02}.csv", index=False)


def test_it_gets_a_ranker_night_after_night(tmp_path):
    board = SimulatedBoard(None, tmp_path)
    board.workspace.settings_file.write_text("cv: {repeats: 2}")
    write_sparse_logs(board.workspace.logs)

    with prefect_api(board.workspace):
        first = board.command("run", "--day", board.day(6))
        nights = board.command("backfill", "--start", board.day(7), "--end", board.day(7))
        last = board.command("run")
    assert first["promoted"] and first["jobs_kept"] == 0 and not nights["failed"]
    assert last["model"] and board.published() == (board.live(), 8) and not last["alerts"]
    assert (last["funnel"]["jobs_kept"], last["funnel"]["clicks"]) == (0, CLICKS)
    sentence = "Too few ads passed the filter (0), so the models learned from all 5,053 viewed ads."
    report = board.night(8).artifact(board.context(), "report").file("report.html").read_text()
    assert sentence in last["notes"] and sentence in report

    # The logs are of a fixed date, and so few clicks leave the ad model near a constant.
    assert board.attention().keys() <= {"scores", "weak model", "refused model"}
    assert board.live() in board.workspace.index_page.read_text()
    assert board.command("replay", "--start", board.day(7))["pages"] > 500
    ranker = load_ranker(board.root)
    best = ranker.rank("nurse", top=20)
    assert best.title.eq("senior nurse").all() and best.click_chance.max() < 0.15  # truly 0.08
    views = pd.concat(map(pd.read_csv, board.workspace.logs.glob("views-*")), ignore_index=True)
    assert ranker.predict(views).sum() == pytest.approx(CLICKS, rel=0.15)
