"""`refresh`, on a board that has been run up to day 5, while day 6 comes in."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import pytest

from clicklens import load_ranker
from clicklens.ctr.search.users.histories import user_key
from clicklens.lifecycle.publishing.rankers import map_histories
from clicklens.lifecycle.upkeep.refreshing import refresh_board
from clicklens.ranking.refreshing import bayes_step
from clicklens.serving import loading
from tests.serving.conftest import KINDS
from tests.simulated_board import PlainBoard

JOBS = "job_id,title,posted_at,closed_at"


def copy_of(board, root):
    return PlainBoard(board.logs, shutil.copytree(board.root, root))


def logged(board, kind, day=6):
    return pd.read_csv(board.logs / f"{kind}-{board.day(day)}.csv", dtype=str)


def deliver_hours(board, start, end):
    """Day 6 from one hour up to another."""
    for kind in KINDS[1:]:
        rows = logged(board, kind)
        rows = rows[pd.to_datetime(rows.timestamp).dt.hour.between(start, end - 1)]
        rows.to_csv(board.workspace.logs / f"{kind}-2026-03-06-from{start}.csv", index=False)
    return board.deliver(6, kinds=["jobs"])


def scores(board):
    return pd.read_parquet(board.workspace.latest_scores).set_index("job_id")


def served(board):
    return board.context().artifacts.get("ranker", board.state().published.served.ranker)


def zookeepers(board):
    return set(load_ranker(board.root).rank("zookeeper").job_id)


def files_of(board):
    paths = (path for path in board.root.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.fixture
def board(people, tmp_path):
    return copy_of(people, tmp_path / "workspace")


@pytest.fixture(scope="module")
def noon(people, tmp_path_factory):
    """Refreshed at six and at twelve. Read only."""
    board = copy_of(people, tmp_path_factory.mktemp("noon") / "workspace")
    deliver_hours(board, 0, 6).command("refresh")
    board.result = deliver_hours(board, 6, 12).command("refresh")
    return board


def test_a_whole_day_gives_the_jobs_and_counts_of_its_night(board):
    board.deliver(6, kinds=KINDS).command("refresh")
    refreshed, ranker = scores(board), load_ranker(board.root)
    views = logged(board, "views")[["job_id", "query"]]

    board.run("gate.min_gain=0.99")

    assert board.state().published.refresh is None and ranker.version == board.live()
    pd.testing.assert_frame_equal(refreshed, scores(board), rtol=1e-9)
    assert load_ranker(board.root).next_day == date(2026, 3, 7)  # not the model's day plus one
    assert np.corrcoef(ranker.predict(views), load_ranker(board.root).predict(views))[0, 1] > 0.9


def test_the_morning_brings_the_afternoons_chances_nearer_the_truth(people, noon):
    views = logged(noon, "views").query("timestamp >= '2026-03-06 12'")
    truth = pd.read_csv(noon.logs.parent / "truth" / "views-2026-03-06.csv", dtype={"view_id": str})
    ctr = views.merge(truth[["view_id", "ctr"]], on="view_id").ctr.to_numpy()
    jobs = logged(noon, "jobs")
    for asked in (views[["job_id", "query"]], views[["job_id", "query", "user_id"]]):
        night, fresh = (load_ranker(one.root).predict(asked, jobs) for one in (people, noon))
        assert ((fresh - ctr) ** 2).mean() < ((night - ctr) ** 2).mean()


def test_every_reader_has_the_same_board(noon, tmp_path):
    ranker, published = load_ranker(noon.root), scores(noon)
    ads = ranker.rank("manager", list(published.index))
    copy = load_ranker(shutil.copytree(served(noon).path, tmp_path / "copy"))
    pd.testing.assert_frame_equal(copy.rank("manager", list(published.index)), ads)
    assert list(ads.adjusted_ctr) == list(published.adjusted_ctr[ads.job_id])
    assert ranker.next_day == date(2026, 3, 6) and noon.result["jobs"] == len(published)

    again = ranker.rank("manager", list(published.index), jobs=ads[["job_id"]])
    pd.testing.assert_frame_equal(again.drop(columns="why"), ads.drop(columns="why"), rtol=1e-6)
    noon.command("score", noon.logs / "jobs-2026-03-06.csv", "--output", tmp_path / "scores.csv")
    scored = pd.read_csv(tmp_path / "scores.csv", dtype={"job_id": str}).set_index("job_id")
    both, columns = scored.index.intersection(published.index), ["adjusted_ctr", "views", "clicks"]
    assert len(both) and np.allclose(scored.loc[both, columns], published.loc[both, columns])


def test_a_new_ad_that_draws_clicks_rises_and_one_that_draws_none_falls(board):
    ids = ["hot", "unseen", "cold"]
    board.write("jobs-2026-03-06.csv", JOBS, *(f"{one},Manager,2026-03-06," for one in ids))
    views = [
        f"2026-03-06 10:{n:02}:00,{one},{one}{n},manager,1,{int(one == 'hot' and n % 5 > 0)}"
        for one in ("hot", "cold")
        for n in range(60)
    ]
    board.write("views-2026-03-06.csv", "timestamp,job_id,view_id,query,position,clicked", *views)
    board.command("refresh")
    ads = load_ranker(board.root).rank("manager", ids[::-1])
    assert list(ads.job_id) == ids and ads.adjusted_ctr.is_monotonic_decreasing
    assert 1.3 * ads.click_chance[1] < ads.click_chance[0] < 0.8


def test_views_whose_clicks_lag_move_no_ad(board):
    ids = list(scores(board).index)
    before = load_ranker(board.root).rank("manager", ids)
    board.deliver(6, kinds=["views"])
    assert board.command("refresh")["views"] == 0
    pd.testing.assert_frame_equal(load_ranker(board.root).rank("manager", ids), before)

    variance, seen, expected = np.full((3, 1000), [[0.1], [100], [10]])
    assert abs(bayes_step(variance, seen, expected, expected / 2).shift).max() < 0.03


def test_todays_events_count_as_a_history_does_until_they_are_forgotten(people, noon, tmp_path):
    applied = logged(noon, "applications").query("timestamp < '2026-03-06 12'")
    applied = applied[applied.user_id != "anonymous"].dropna(subset="user_id")
    users, salt = list(applied.user_id.unique()), map_histories(served(noon)).salt
    then, now = (map_histories(served(one)).of_users(users)[0] for one in (people, noon))
    assert (now.kind == 2).sum() - (then.kind == 2).sum() == len(applied) > 0

    night = set(map_histories(served(people)).users.tolist())
    views = logged(noon, "views").query("timestamp < '2026-03-06 12' and user_id != 'anonymous'")
    user = next(one for one in views.user_id.dropna() if user_key(salt, one) not in night)
    history = views[views.user_id == user]
    history = history.assign(clicked=history.view_id.isin(logged(noon, "clicks").view_id))
    ranker, ids = load_ranker(noon.root), list(scores(noon).index)
    personal = ranker.rank("manager", ids, user_id=user).click_chance
    assert not personal.equals(ranker.rank("manager", ids).click_chance)
    for told in ({}, {"user_id": user}):
        assert np.allclose(
            ranker.rank("manager", ids, history=history, **told).click_chance, personal
        )

    board = copy_of(noon, tmp_path / "workspace")
    board.command("forget", "--user", user)
    key = np.uint64(user_key(salt, user)).tobytes()
    assert key in (served(noon).path / "later-users.bin").read_bytes()
    assert not any(key in path.read_bytes() for path in files_of(board))
    assert list(scores(board).index) == ids and map_histories(served(board)).later


def test_it_changes_no_night_and_half_a_day_is_not_a_day(people, noon, tmp_path):
    board, twin = copy_of(noon, tmp_path / "refreshed"), copy_of(people, tmp_path / "twin")
    status = board.command("status")
    assert (status["newest_day"], status["unfinished_day"]) == ("2026-03-05", "2026-03-06")
    assert status["attention"] == people.command("status")["attention"]
    assert board.run().day == board.day(5) and board.state().nights == people.state().nights
    assert board.state().published == noon.state().published

    deliver_hours(board, 12, 24).command("refresh")
    for start, end in ((0, 6), (6, 12), (12, 24)):
        deliver_hours(twin, start, end)
    night, other = board.run(), twin.run()
    assert night.day == board.day(6) and night.having(at=None, decision=None) == other.having(
        at=None, decision=None
    )
    assert scores(board).equals(scores(twin))


def test_a_night_a_rollback_and_a_promotion_keep_the_board_fresh(board):
    filled = scores(board).index.difference(logged(board, "jobs").job_id)[0]
    rows = "new,Zookeeper,2026-03-07,", f"{filled},Zookeeper,2026-03-01,2026-03-07"
    board.deliver(6, kinds=KINDS).write("jobs-2026-03-07.csv", JOBS, *rows).command("refresh")
    for change in (
        board.run,
        lambda: board.command("models", "rollback"),
        lambda: board.command("models", "promote", board.night(4).model),
    ):
        live = board.live()
        change()
        assert live != board.live() == load_ranker(board.root).version
        assert zookeepers(board) == {"new"} and board.published() == (board.live(), 7)
        assert "new" in scores(board).index and filled not in scores(board).index
    assert len(list(board.workspace.artifacts.glob("ranker/*/overlay.bin"))) == 1


@pytest.mark.parametrize("settings", [(), ("search.enabled=false",)])
def test_lists_follow_todays_postings_fillings_and_applications(board, settings):
    def listed(user):
        return load_ranker(board.root).recommend(user, top=1000).job_id.tolist()

    if settings:
        board.command("models", "promote", board.run(*settings, no_promote=True).model)
        assert load_ranker(board.root).index.search_model is None
    filled, applied = listed("ann")[:2]
    rows = "new,Zookeeper,2026-03-06,", f"{filled},Gone,2026-03-01,2026-03-06"
    board.write("jobs-2026-03-06.csv", JOBS, *rows)
    made = f"2026-03-06 10:00:00,ann,{applied}", "2026-03-06 10:00:00,bob,new"
    board.write("applications-2026-03-06.csv", "timestamp,user_id,job_id", *made).command("refresh")
    assert {"new", filled, applied} & set(listed("ann")) == {"new"}
    assert {"new", filled, applied} & set(listed("bob")) == {applied}
    board.command("forget", "--user", "ann")
    assert applied in listed("ann")


def test_a_file_without_any_date_closes_an_ad_today_and_can_be_taken_back(board):
    before = scores(board)
    board.write("jobs-a.csv", JOBS, "new,Zookeeper,2026-03-04,").command("refresh")
    assert zookeepers(board) == {"new"}
    board.write("jobs-b.csv", JOBS, "new,Zookeeper,2026-03-04,2026-03-06").command("refresh")
    assert zookeepers(board) == set()
    for name in ("jobs-a.csv", "jobs-b.csv"):
        board.command("unload", board.workspace.logs / name)
    board.command("refresh")
    assert scores(board).equals(before)


def test_with_nothing_new_it_writes_nothing(board, noon, tmp_path):
    for one in (board, copy_of(noon, tmp_path / "noon")):
        one.command("ingest")  # which notes that the files are copies
        before = files_of(one)
        assert one.command("refresh")["outcome"] == "unchanged"
        assert files_of(one) == before


def test_a_feed_that_closes_most_jobs_is_held_back(board):
    before = scores(board)
    board.write(
        "jobs-2026-03-06.csv", JOBS, *(f"{one},Gone,,2026-03-06" for one in before.index[9:])
    )
    assert "leaves 9 open jobs" in board.command("refresh", status=1)["error"]
    assert scores(board).equals(before)
    assert board.command("refresh", "--set", "publishing.max_loss=1")["jobs"] == 9
    board.write("jobs-2026-03-06-b.csv", JOBS, "new,Zookeeper,2026-03-06,")
    assert board.command("refresh")["jobs"] == 10


def test_a_refused_file_fails_it_once_but_stops_no_other(board):
    board.write("views-broken.csv", "a,b", "1,2").write("jobs-new.csv", JOBS, "new,Zookeeper,,")
    assert "views-broken.csv" in board.command("refresh", status=1)["refused"][0]
    assert zookeepers(board) == {"new"} and board.command("refresh")["outcome"] == "unchanged"


def test_what_is_replaced_goes_but_breaks_no_reader(board, monkeypatch):
    def post(name):
        board.write(f"jobs-2026-03-06-{name}.csv", JOBS, f"{name},Zookeeper,2026-03-06,")
        board.command("refresh")

    def replace_it_first(artifact):
        monkeypatch.undo()
        post("b")
        return loading.map_index(artifact)

    post("a")
    first, loaded, old_parts = (
        served(board),
        load_ranker(board.root),
        list(board.root.glob("warehouse/0*/**/*.parquet")),
    )
    assert (first.path / "ranker.bin").stat().st_nlink == 2
    monkeypatch.setattr(loading, "map_index", replace_it_first)
    assert zookeepers(board) == {"a", "b"} and not first.path.exists()
    assert list(loaded.rank("zookeeper").job_id) == ["a"]

    for path in old_parts:
        os.utime(path, (time.time() - 3700,) * 2)
    post("c")
    assert not all(path.exists() for path in old_parts)
    assert board.command("artifacts", "verify")["damage"] == []


def test_only_one_refresh_waits_for_a_run(board):
    with ThreadPoolExecutor() as pool:
        with board.workspace.lock():
            attempts = [pool.submit(refresh_board, board.context()) for _ in range(3)]
            while sum(one.done() for one in attempts) < 2:
                time.sleep(0.01)
            board.write("jobs-new.csv", JOBS, "new,Zookeeper,,")
        outcomes = sorted(one.result().outcome for one in attempts)
    assert outcomes == ["published", "skipped", "skipped"] and zookeepers(board) == {"new"}
