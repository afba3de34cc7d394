import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clicklens.ctr.simulator import PageScenario, search_days, simulate_pages, true_lift, write_logs
from clicklens.ctr.simulator.browsing import Served
from clicklens.ctr.simulator.places import places

BOARD = PageScenario(days=5, jobs=150, mean_views=60, mean_ctr=0.2, tastes=True, applications=True)
SMALL = BOARD.model_copy(update={"days": 4, "jobs": 40, "mean_views": 40})


@pytest.fixture(scope="module")
def board():
    return simulate_pages(BOARD)


@pytest.fixture(scope="module")
def views(board):
    jobs = board.jobs.to_pandas()
    return board.views.to_pandas().merge(jobs, on="job_id", suffixes=("", "_of_job"))


def read(root, pattern):
    paths = sorted(root.glob(pattern))
    return pd.concat(pd.read_csv(path, dtype=str).assign(day=path.stem[-10:]) for path in paths)


def test_users_return_and_some_searches_name_none(views):
    searches = views.drop_duplicates("search_id")
    assert searches.user_id.isna().mean() == pytest.approx(0.1, abs=0.02)
    assert (searches.user_id == "anonymous").mean() == pytest.approx(0.05, abs=0.02)
    users = searches.groupby("person")
    assert users.day.nunique().median() >= 3 and users.location.nunique().max() == 1
    own = searches.duplicated(["person", "query"]).mean()
    others = searches.assign(person=np.roll(searches.person, 1)).duplicated(["person", "query"])
    assert own > 2 * others.mean()


def test_jobs_near_home_appeal_more(views):
    is_near = views.location == views.location_of_job
    for name in ("first_ctr", "first_conversion"):
        means = (
            np.log(views[name]).groupby([views.job_id, views["query"], is_near]).mean().unstack()
        )
        assert (means[True] - means[False]).mean() > 0.2


def test_each_view_follows_from_the_users_earlier_ones(views):
    passed = BOARD.position_curve[views.position - 1] * ~views.clicked
    events = views[["clicked", "applied"]].assign(passed=passed).astype(float)
    before = events.groupby([views.person, views.job_id]).cumsum() - events
    kept = np.where(before.clicked, 0.4, 1) / (1 + 0.5 * before.passed)
    assert np.allclose(views.ctr, views.first_ctr * kept)
    assert np.allclose(views.conversion, views.first_conversion * (before.applied == 0))
    assert before.applied.max() == 1 and not (views.applied & (before.applied > 0)).any()


def test_outcomes_follow_the_true_chances_and_a_third_of_applications_are_late(views):
    for outcome, chance in {"clicked": "chance", "applied": "application_chance"}.items():
        totals = views.groupby("position")[[outcome, chance]].sum()
        assert (abs(totals[outcome] - totals[chance]) < 4 * np.sqrt(totals[chance])).all()
    assert views.applied.sum() / views.clicked.sum() == pytest.approx(0.26, abs=0.04)
    assert views.clicked[views.applied].all()
    days = (views.applied_at - views.timestamp).dropna() / pd.Timedelta(days=1)
    assert days.between(1, 10).mean() == pytest.approx(1 / 3, abs=0.06) and days.max() <= 10


def test_each_goal_has_its_own_best_order(board, views):
    def lift(scores, outcome):
        return true_lift(board.views, scores, BOARD, outcome)

    for_clicks, for_applications = views.ctr, views.ctr * views.conversion
    assert lift(for_clicks, "click") > lift(for_applications, "click") + 0.01
    assert lift(for_applications, "application") > lift(for_clicks, "application") + 0.01


def test_applications_change_no_click():
    plain = PageScenario(days=2, jobs=40)
    views = simulate_pages(plain).views
    applying = simulate_pages(plain.model_copy(update={"applications": True})).views
    assert applying.select(views.column_names) == views


def test_a_day_gives_the_truth_of_any_order_and_of_any_open_job():
    first, *_, day = search_days(SMALL)
    shown = day.show()
    assert day.after(shown).expected()["clicks"] == pytest.approx(np.sum(shown["chance"]))
    assert day.expected(day.candidates["ctr"])["clicks"] > day.expected()["clicks"]

    past = first.show().to_pandas().query("applied")
    user, job = past[past.job_id.isin(day.open["job_id"].to_pylist())].iloc[0][["person", "job_id"]]
    before, now = (one.appeal(user).to_pandas().set_index("job_id") for one in (first, day))
    assert now.index.tolist() == day.open["job_id"].to_pylist()
    assert before.conversion[job] > now.conversion[job] == 0
    assert before.ctr[job] > 2 * now.ctr[job] > 0


def test_given_texts_need_only_titles():
    titles = pa.table({"title": ["Night Nurse", "Staff Nurse", "Van Driver", "Chef", None]})
    views = simulate_pages(SMALL.model_copy(update={"jobs": 4}), titles).views
    assert np.all(np.array(views["first_conversion"]) > 0)


def test_days_added_one_by_one_remember_what_a_ranker_showed(tmp_path):
    def serve(day):
        place = places(*(day.candidates[name].to_numpy() for name in ("search_id", "ctr")))
        return Served(["model"] * len(place), place, place)

    whole, stepwise = tmp_path / "whole", tmp_path / "stepwise"
    write_logs(SMALL, whole, serve=serve)
    for end in SMALL.dates[1:]:
        write_logs(SMALL.until(end), stepwise, serve=serve)
    for pattern in ("logs/*", "truth/*-*"):
        assert read(whole, pattern).equals(read(stepwise, pattern))

    applications = read(whole, "logs/applications-*")
    assert (applications.timestamp.str[:10] == applications.day).all()
    ids = ["view_id", "user_id", "job_id", "search_id"]
    both = applications.merge(read(whole, "logs/clicks-*"), on=ids)
    assert len(both) == len(applications) and (both.timestamp_x > both.timestamp_y).all()
    assert (both.day_x > both.day_y).any()
    won = read(whole, "truth/arms-*").applications.astype(float).to_numpy()
    assert (won[1::2] > won[::2]).all()
