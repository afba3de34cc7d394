from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clicklens.ctr.simulator import (
    PageScenario,
    Scenario,
    search_days,
    simulate_pages,
    true_lift,
    write_logs,
)
from clicklens.errors import ClicklensError

BOARD = PageScenario(days=6, jobs=400, mean_views=50)
SMALL = PageScenario(days=3, jobs=60)


@pytest.fixture(scope="module")
def board():
    return simulate_pages(BOARD)


@pytest.fixture(scope="module")
def views(board):
    rows = board.views.to_pandas().merge(board.jobs.to_pandas(), on="job_id")
    age = (pd.to_datetime(rows.day) - pd.to_datetime(rows.posted_at)).dt.days
    return rows.assign(age=age, log_ctr=np.log(rows.ctr))


def test_pages_are_in_the_engines_order_and_hold_open_jobs_once(views):
    pages = views.groupby("search_id")
    assert (views.position == pages.engine_score.rank(ascending=False)).all()
    assert (pages.size().max(), pages["query"].nunique().max()) == (10, 1)
    assert not views.duplicated(["search_id", "job_id"]).any()
    closed = views.dropna(subset="closed_at")
    assert (views.age >= 0).all() and (closed.day < closed.closed_at).all()


def test_clicks_follow_the_true_chance(views):
    assert np.allclose(views.chance, views.ctr * BOARD.position_curve[views.position - 1])
    totals = views.groupby("position")[["clicked", "chance"]].sum()
    assert (abs(totals.clicked - totals.chance) < 4 * np.sqrt(totals.chance)).all()
    assert views[views.day == BOARD.start].ctr.mean() == pytest.approx(BOARD.mean_ctr)


@pytest.mark.parametrize("reads_in_order", [False, True])
def test_users_who_stop_click_once_and_by_the_true_chance(reads_in_order):
    changes = {"days": 2, "stopping": 1, "reads_in_order": reads_in_order, "user_spread": 1}
    views = simulate_pages(BOARD.model_copy(update=changes)).views.to_pandas()
    assert views.groupby("search_id").clicked.sum().max() == 1
    totals = views.groupby("position")[["clicked", "chance"]].sum()
    assert (abs(totals.clicked - totals.chance) < 4 * np.sqrt(totals.chance)).all()


def test_a_share_of_the_ads_bid():
    jobs = simulate_pages(BOARD.model_copy(update={"days": 1, "sponsored": 0.25})).jobs
    assert jobs["bid"].null_count / len(jobs) == pytest.approx(0.75, abs=0.06)


def test_fit_salary_age_and_device_move_the_chance(views):
    def contrast(is_chosen, within):
        means = views.groupby([*within, is_chosen]).log_ctr.mean().unstack()
        return (means[True] - means[False]).mean()

    titles = zip(views["query"], views.title.str.lower(), strict=True)
    is_in_title = pd.Series([query in title for query, title in titles])
    assert contrast(is_in_title, ["job_id"]) > 0.4
    assert contrast(views.salary > views.salary.median(), ["query"]) > 0.3
    assert contrast(views.age < 2, ["job_id", "query"]) > 0.15
    assert contrast(views.device == "mobile", ["job_id", "query"]) < -0.3


def test_some_new_jobs_repeat_a_closed_one(board):
    jobs = board.jobs.to_pandas()
    new = jobs.assign(is_repost=jobs.duplicated("description"))[jobs.posted_at > BOARD.start]
    assert (len(new), jobs.job_id.is_unique) == (100, True)
    assert 10 < new.is_repost.sum() < 40


def test_the_true_lift_ranks_orders(board):
    ctr, position = board.views["ctr"].to_numpy(), board.views["position"].to_numpy()
    assert true_lift(board.views, -position, BOARD) == pytest.approx(0, abs=1e-12)
    assert true_lift(board.views, ctr, BOARD) > 0.1 > -0.1 > true_lift(board.views, -ctr, BOARD)


def test_a_caller_orders_the_pages_and_changes_nothing_else():
    for ours, engines in zip(search_days(SMALL), search_days(SMALL), strict=True):
        best, usual = ours.show(ours.candidates["ctr"]).to_pandas(), engines.show().to_pandas()
        assert ours.candidates == engines.candidates
        assert (best.groupby("search_id").ctr.diff().dropna() <= 0).all()
        assert best.chance.sum() > usual.chance.sum()


def test_given_texts_need_only_titles_and_are_reposted_when_they_run_out():
    titles = ["Night Nurse", "Staff Nurse", "Van Driver", "Bus Driver", "Chef", None, "!"]
    scenario = PageScenario(days=9, jobs=5, turnover=0.4)
    board = simulate_pages(scenario, pa.table({"title": titles}))
    assert set(board.jobs["title"].to_pylist()) == set(titles)
    assert {"nurse", "driver"} <= set(board.views["query"].to_pylist())
    with pytest.raises(ValueError, match="too few"):
        simulate_pages(SMALL, pa.table({"title": titles}))


def test_a_broken_day_loses_its_clicks():
    views = simulate_pages(SMALL.model_copy(update={"broken_days": [date(2026, 3, 2)]})).views
    clicks = views.to_pandas().groupby("day").clicked.sum().tolist()
    assert clicks[1] < 0.1 * min(clicks[0], clicks[2])


def test_the_files_hold_the_events_of_the_tables(tmp_path):
    def read(pattern):
        paths = sorted(tmp_path.glob(pattern))
        return pd.concat([pd.read_csv(path, dtype={"job_id": str}) for path in paths])

    write_logs(SMALL.until(SMALL.start), tmp_path)
    written, expected = write_logs(SMALL, tmp_path), simulate_pages(SMALL).views.to_pandas()
    views = read("logs/views*").merge(read("truth/views*"))
    views["clicked"] = views.view_id.isin(read("logs/clicks*").view_id)
    names = ["search_id", "query", "device", "job_id", "position", "clicked"]
    assert views[names].values.tolist() == expected[names].values.tolist()
    assert np.allclose(views.ctr, expected.ctr)
    assert views.groupby("search_id").user_id.nunique().max() == 1
    assert read("logs/jobs*").salary.notna().any() and written.jobs == 66
    with pytest.raises(ClicklensError, match="other options"):
        write_logs(Scenario(days=3, jobs=60), tmp_path)
