"""Applications, users and privacy, on a board whose users return."""

import shutil
import time

import numpy as np
import pandas as pd
import pytest

from clicklens import ClicklensError, load_ranker
from clicklens.ctr.search.users.histories import user_key
from clicklens.lifecycle.publishing.rankers import holds_users, map_histories
from clicklens.tasks.ctr.lists import export_lists
from clicklens.tasks.recsys.ratings import load_clicks
from tests.simulated_board import PlainBoard

QUERY = "manager"
SCROLLING = pd.Timedelta(seconds=2)  # from a page's start to the stamp on a view


def read(folder, name):
    return pd.read_csv(folder / name, dtype={"job_id": str, "user_id": str})


@pytest.fixture
def board(people, tmp_path):
    return PlainBoard(people.logs, shutil.copytree(people.root, tmp_path / "workspace"))


@pytest.fixture(scope="module")
def ranker(people):
    return load_ranker(people.root)


@pytest.fixture(scope="module")
def later(people):
    """The views of day 6, of the jobs that the model knows."""
    views, clicks = (read(people.logs, f"{kind}-2026-03-06.csv") for kind in ("views", "clicks"))
    truth = pd.read_csv(people.logs.parent / "truth" / "views-2026-03-06.csv")
    views = views.assign(clicked=views.view_id.isin(clicks.view_id))
    views = views.merge(truth[["view_id", "ctr", "conversion"]], on="view_id")
    return views[~views.job_id.isin(read(people.logs, "jobs-2026-03-06.csv").job_id)]


@pytest.fixture(scope="module")
def regulars(people):
    users = read(people.logs, "views-2026-03-01.csv").user_id
    return list(users[users != "anonymous"].value_counts().index[:2])


@pytest.fixture(scope="module")
def ids(later):
    return list(later.job_id.unique()[:60])


def chances(ranker, ids, **search):
    return ranker.rank(QUERY, ids, **search).set_index("job_id").click_chance[ids].tolist()


def test_the_logs_and_then_the_history_bring_it_nearer_the_truth(ranker, later):
    views = later.drop(columns=["clicked", "position"])
    answers = ranker.predict(views.drop(columns="user_id")), ranker.predict(views)
    errors = [
        ((one - later.ctr) ** 2).mean() for one in (*answers, ranker.predict(views, history=later))
    ]
    assert errors[0] > errors[1] > errors[2]
    applications = ranker.predict(views, history=later, outcome="application")
    assert applications.sum() == pytest.approx((later.ctr * later.conversion).sum(), rel=0.2)


def test_a_view_sees_only_its_own_users_earlier_rows(ranker, later):
    noon, user = "2026-03-06 12:00:00", later.user_id.value_counts().drop("anonymous").index[0]
    before = ranker.predict(later, history=later)
    for is_changed in (later.timestamp >= noon, later.user_id == user):
        history = later.assign(clicked=later.clicked ^ is_changed).sample(frac=1, random_state=0)
        after = ranker.predict(later, history=history)
        assert (after == before)[~is_changed].all() and (after != before)[is_changed].any()
    first_page = later[later.search_id == later.search_id[later.user_id == user].iloc[0]]
    assert (ranker.predict(first_page, history=later) == ranker.predict(first_page)).all()


def test_a_published_view_does_not_see_its_own_page(people, ranker):
    views = read(people.logs, "views-2026-03-01.csv")
    first_pages = views[views.search_id == views.groupby("user_id").search_id.transform("first")]
    scrolled = first_pages.assign(timestamp=pd.to_datetime(first_pages.timestamp) + SCROLLING)
    assert (ranker.predict(scrolled) == ranker.predict(scrolled.drop(columns="user_id"))).all()


def test_a_change_in_everybodys_clicks_counts_once(board, ranker, later):
    def personal_over_impersonal(ranker):
        return ranker.predict(later).sum() / ranker.predict(later.drop(columns="user_id")).sum()

    path = board.workspace.logs / "clicks-2026-03-05.csv"
    read(path.parent, path.name)[::2].to_csv(path, index=False)
    board.run()
    after = personal_over_impersonal(load_ranker(board.root, board.night(5).model))
    assert after == pytest.approx(personal_over_impersonal(ranker), abs=0.04)


@pytest.mark.parametrize("user", ["ann", "anonymous"])
def test_rank_and_predict_take_the_same_rows_for_the_users_own(ranker, ids, user):
    views = pd.DataFrame({"job_id": ids, "query": QUERY, "user_id": user})
    for owners in ([None], [user], [user, None], ["bob", None], ["bob", user]):
        history = [
            {"job_id": job, "clicked": 1, "user_id": owner}
            for job, owner in zip(ids, owners, strict=False)
        ]
        ranked = chances(ranker, ids, user_id=user, history=history)
        np.testing.assert_allclose(ranker.predict(views, history=history), ranked, rtol=1e-6)
        is_personal = owners == [None] or (user == "ann" and user in owners)
        assert (ranked != chances(ranker, ids)) == is_personal


def test_an_unknown_or_shared_id_gets_the_impersonal_order(ranker, ids, regulars, later):
    impersonal = ranker.rank(QUERY, ids)
    for user in ("stranger", "anonymous", "Anonymous"):
        pd.testing.assert_frame_equal(ranker.rank(QUERY, ids, user_id=user), impersonal)
    among_others = ranker.rank(QUERY, ids, user_id="anonymous", history=later)
    pd.testing.assert_frame_equal(among_others, impersonal)
    assert not impersonal.why.str.contains("user").any()
    assert ranker.rank(QUERY, ids, user_id=regulars[0]).why.str.contains("the user's taste").any()


@pytest.mark.parametrize("user", ["007", "8.0"])
def test_a_user_whose_id_was_read_as_a_number_is_found(ranker, ids, user):
    by_text = chances(ranker, ids, user_id=user)
    assert chances(ranker, ids, user_id=float(user)) == by_text != chances(ranker, ids)
    rows = pd.DataFrame({"job_id": ids, "user_id": user, "clicked": 0})
    by_number = rows.astype({"user_id": float})
    expected = ranker.predict(rows, history=rows[:3])
    assert (ranker.predict(by_number, history=by_number[:3]) == expected).all()


def test_rank_predict_and_the_api_agree_on_a_history(people, ranker, ids, regulars, start_api):
    history = [{"job_id": one, "clicked": False, "position": 1} for one in ids[:1] * 3]
    history += [{"job_id": ids[1], "applied": "yes"}, {"job_id": "unknown", "clicked": 1}]
    search = {"user_id": regulars[0], "history": history}
    ads = ranker.rank(QUERY, ids, **search)
    views = ads[["job_id"]].assign(query=QUERY, user_id=regulars[0])
    for outcome in ("click", "application"):
        predicted = ranker.predict(views, history=history, outcome=outcome)
        np.testing.assert_allclose(predicted, ads[f"{outcome}_chance"], rtol=1e-6)
    with start_api(people.root) as api:
        answer = api.client.post("/rank", json={"query": QUERY, "job_ids": ids, **search}).json()
    assert answer["ads"] == ads[list(answer["ads"][0])].to_dict("records")
    assert "application_chance" in answer["ads"][0]

    alone = ranker.rank(QUERY, ids, history=history).set_index("job_id")
    usual = ranker.rank(QUERY, ids).set_index("job_id")
    assert alone.click_chance[ids[0]] < 0.8 * usual.click_chance[ids[0]]
    assert alone.application_chance[ids[1]] < 0.8 * usual.application_chance[ids[1]]


def test_rows_that_were_published_already_count_once(people, ranker, ids):
    views, clicks = (read(people.logs, f"{kind}-2026-03-05.csv") for kind in ("views", "clicks"))
    applied = read(people.logs, "applications-2026-03-05.csv")
    applied = applied[applied.view_id.isin(views.view_id)]
    user = applied.user_id[applied.user_id != "anonymous"].value_counts().index[0]
    history = views.assign(
        clicked=views.view_id.isin(clicks.view_id), applied=views.view_id.isin(applied.view_id)
    )
    expected = chances(ranker, ids, user_id=user)
    for stamps in (history.timestamp, pd.to_datetime(history.timestamp) + SCROLLING):
        assert (
            chances(ranker, ids, user_id=user, history=history.assign(timestamp=stamps)) == expected
        )


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([{"job_id": "1"}], "history has no column for clicked"),
        ([{"job_id": "1", "clicked": "maybe"}], r"history\[0\].clicked is neither"),
        ([{"job_id": None, "clicked": 1}], r"history\[0\].job_id is missing"),
        ([{"job_id": "1", "clicked": 1, "timestamp": "soon"}], r"history\[0\].timestamp"),
        ([{"job_id": "1", "clicked": 1, "user_id": user} for user in "ab"], "several users"),
    ],
)
def test_a_wrong_history_is_named(ranker, history, message):
    with pytest.raises(ClicklensError, match=message):
        ranker.rank(QUERY, history=history)


def test_the_goal_orders_the_ads(board, ids):
    for goal in ("click", "application"):
        settings = f"ranking: {{goal: {goal}s, use_bids: false}}"
        board.workspace.settings_file.write_text(settings)
        ads = load_ranker(board.root).rank(QUERY, ids)
        in_order = [name for name in ads.filter(like="chance") if ads[name].is_monotonic_decreasing]
        assert in_order == [f"{goal}_chance"]
        assert ads.why.str.contains("applying").any() == (goal == "application")


def test_without_applications_the_model_says_so(trained):
    ranker = load_ranker(trained.root)
    assert "application_chance" not in ranker.rank(QUERY)
    with pytest.raises(ClicklensError, match="no applications"):
        ranker.predict([{"job_id": "1"}], outcome="application")


def test_a_copied_ranker_knows_the_users_but_holds_no_id(people, ranker, ids, regulars, tmp_path):
    folder = people.context().artifacts.get("ranker", people.state().published.ranker).path
    copy, user = shutil.copytree(folder, tmp_path / "copy"), regulars[0]
    assert chances(load_ranker(copy), ids, user_id=user) == chances(ranker, ids, user_id=user)
    stored = [path for path in people.workspace.artifacts.rglob("*") if path.is_file()]
    assert not [path for path in stored if b"person-" in path.read_bytes()]


def test_forget_reaches_every_model_and_a_running_api(board, ranker, ids, regulars, start_api):
    gone, other = regulars

    def served(user):
        search = {"query": QUERY, "job_ids": ids, "user_id": user}
        return api.client.post("/rank", json=search).raise_for_status().json()["ads"]

    with start_api(board.root) as api:
        others = served(other)
        assert served(gone) != served(None) != others
        board.command("forget", "--user", gone)
        deadline = time.monotonic() + 60
        while served(gone) != served(None):
            assert time.monotonic() < deadline
        assert served(other) == others

    [histories] = map(map_histories, board.context().artifacts.of_kind("ranker"))
    assert user_key(histories.salt, gone) not in histories.users
    board.command("models", "rollback")
    for version in (None, board.night(5).model):
        loaded = load_ranker(board.root, version)
        impersonal = chances(loaded, ids)
        assert (
            chances(loaded, ids, user_id=gone) == impersonal != chances(loaded, ids, user_id=other)
        )


def test_expired_events_leave_every_ranker_and_recommender(board):
    for is_of_kept_days in (False, True):
        clicks = load_clicks(board.context())
        board.command("ingest", "--set", "event_retention_days=2")
        assert clicks.path.exists() == is_of_kept_days
    [histories] = map(map_histories, board.context().artifacts.of_kind("ranker"))
    assert pd.Timestamp(histories.events.time.min(), unit="s").date() == board.day(4)


@pytest.mark.parametrize("command", ["refresh", "models rollback"])
def test_one_setting_switches_it_off(board, ids, regulars, command):
    export_lists(board.context())
    board.workspace.settings_file.write_text(board.SETTINGS + "personalisation.enabled: false")
    ranker, history = load_ranker(board.root), [{"job_id": ids[0], "clicked": True}]
    assert chances(ranker, ids, user_id=regulars[0], history=history) == chances(ranker, ids)
    board.command(*command.split())
    assert not board.workspace.latest_lists.exists()
    assert set(map(holds_users, board.context().artifacts.of_kind("ranker"))) == {False}
