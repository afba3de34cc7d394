"""Jobs you may like: from the ranker, the command and the nightly file, and how they are judged."""

import re
import shutil
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clicklens import ClicklensError, load_ranker, load_recommender
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.flows import recsys
from clicklens.ranking import list_candidates, lists, search
from clicklens.serving.loading import find_ranker, open_ranker
from clicklens.tasks.ctr.lists import export_lists
from clicklens.tasks.step import one_by_one
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCENARIO = PageScenario(
    days=7, jobs=400, mean_views=15, mean_ctr=0.2, tastes=True, applications=True, sponsored=0
)
KINDS = "jobs", "views", "clicks", "applications"
EVERY = 1_000
LONG = " ".join(f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")


@pytest.fixture(scope="module")
def five_days(tmp_path_factory):
    """Unlike `people`, it has no bids, and enough jobs and days to tell good lists from bad."""
    logs = write_logs(SCENARIO, tmp_path_factory.mktemp("simulated")).logs
    board = PlainBoard(logs, tmp_path_factory.mktemp("five-days"))
    board.deliver(1, 2, 3, 4, 5, kinds=KINDS).run()
    return board


@pytest.fixture
def board(five_days, tmp_path):
    return PlainBoard(five_days.logs, shutil.copytree(five_days.root, tmp_path / "workspace"))


@pytest.fixture(scope="module")
def ranker(five_days):
    return load_ranker(five_days.root)


def logged(board, kind):
    files = sorted(board.workspace.logs.glob(f"{kind}-*"))
    rows = pd.concat(pd.read_csv(path, dtype=str) for path in files)
    if kind == "jobs":
        return rows.drop_duplicates("job_id", keep="last").set_index("job_id", drop=False)
    return rows[rows.user_id.notna() & (rows.user_id != "anonymous")]


def with_settings(board, *assignments):
    context = board.context(*assignments)
    return open_ranker(context, find_ranker(context))


def ids(ranker, *user, **options):
    return ranker.recommend(*user, **options).job_id.tolist()


@contextmanager
def shortlists(wide, narrow):
    with (
        mock.patch.multiple(list_candidates, _WIDE=wide, NARROW=narrow, _DISTINCT=narrow * 0.4),
        mock.patch.object(lists, "NARROW", narrow),
    ):
        yield


def test_a_list_has_open_jobs_of_the_users_line_of_work_that_are_new_to_them(five_days, ranker):
    jobs, views, clicks = (logged(five_days, kind) for kind in KINDS[:3])
    in_line, for_strangers = [], []
    for user in views.user_id.value_counts().loc[lambda counts: counts < 300].index[:20]:
        line = jobs.industry[views.job_id[views.user_id == user]].mode()[0]
        listed = jobs.loc[ids(ranker, user)]
        assert len(listed) == 10 and listed.closed_at.isna().all()
        assert not listed.job_id.isin(clicks.job_id[clicks.user_id == user]).any()
        in_line.append((listed.industry == line).mean())
        for_strangers.append((jobs.industry[ids(ranker)] == line).mean())
    assert np.mean(in_line) > 3 * np.mean(for_strangers)


def test_a_stranger_gets_a_varied_list_until_they_have_a_history(five_days, ranker):
    jobs = logged(five_days, "jobs")
    assert ids(ranker) == ids(ranker, "nobody") == ids(ranker, "anonymous")
    assert jobs.industry[ids(ranker)].nunique() >= 6
    line = jobs.industry.value_counts().index[2]
    history = jobs[jobs.industry == line].head(4)[["job_id"]].assign(clicked=True)
    listed = jobs.loc[ids(ranker, history=history.reset_index(drop=True))]
    assert (listed.industry == line).sum() >= 4 and not listed.job_id.isin(history.job_id).any()


def test_given_ads_are_listed_once_and_closed_ones_never(five_days, ranker):
    first = ids(ranker)[0]
    cook = {"title": "Cook 100001", "description": LONG, "employer": "Inn"}
    given = [
        {"job_id": first, "closed_at": "2026-03-02"},
        cook | {"job_id": "cook"},
        cook | {"job_id": "cook, other reference", "title": "Cook 100002", "description": "Cook"},
        cook | {"job_id": "cook, other title", "title": "Chef"},
        cook | {"job_id": "cook, by an agency", "employer": "Agency"},
        {"job_id": "rival", "title": "Cook", "description": "Fry", "employer": "Diner"},
    ]
    for other in given[2:5]:
        listed = ids(ranker, jobs=[*given[:2], other, given[5]], top=EVERY)
        assert first not in listed and "rival" in listed
        chosen_from = ranker.lists.open_ads.job_ids(
            ranker.rate([*given[:2], other, given[5]], print)
        )
        assert set(listed) <= set(chosen_from.to_pylist()) and first not in chosen_from.to_pylist()
        assert sum(one.startswith("cook") for one in listed) == 1


def test_a_flood_of_copies_does_not_shorten_the_list(ranker):
    best = ranker.recommend().iloc[0]
    copies = [{"job_id": f"copy {n}", "title": best.title, "employer": "X"} for n in range(60)]
    for most in (100, 3):
        with shortlists(most, most):
            listed = ids(ranker, jobs=copies)
        assert len(listed) == 10 and sum(one.startswith("copy") for one in listed) <= 1


def test_a_shortlist_finds_most_of_what_scoring_every_ad_finds(ranker):
    with shortlists(EVERY, EVERY):
        exact = [ids(ranker, user) for user in range(1, 16)]
    with shortlists(150, 50):
        held = [np.isin(own, ids(ranker, user)) for user, own in enumerate(exact, 1)]
    assert np.mean(held) >= 0.95


@pytest.mark.parametrize(
    "settings",
    [
        (),
        ("ranking.goal=applications", "ranking.sponsored_slots=[2]"),
        ("ranking.use_bids=false", "ranking.sponsored_slots=[2]"),
        ("ranking.formula=relevance",),
    ],
)
@pytest.mark.parametrize("explore", [False, True])
def test_a_searchs_shortlist_holds_what_scoring_every_match_lists(five_days, settings, explore):
    jobs, ranker = (
        logged(five_days, "jobs").reset_index(drop=True),
        with_settings(five_days, *settings),
    )
    words = jobs.description.str.lower().str.findall("[a-z]+").map(set).explode().value_counts()
    given = ranker.rate(jobs[::4][["job_id"]].assign(bid=jobs.index[::4] % 7 / 2), print)

    def ranked(user, query, top):
        random = explore and np.random.default_rng(user)
        return ranker.ranking(query, None, print, user_id=user, jobs=given, top=top, explore=random)

    held = []
    for user, query in enumerate(words.index[:10], 1):
        exact = ranked(user, query, None)
        with mock.patch.multiple(search, _SHORTLIST=20, _FOR_EACH_LISTED=1, _SAMPLE=10):
            short = ranked(user, query, 10)
        assert short.candidates == exact.candidates > len(short.whole_order)
        found = short.rows(["job_id", "score"])
        held += [ad in found for ad in exact.rows(["job_id", "score"])[:10]]
    assert np.mean(held) >= 0.95


def test_the_goal_and_the_sponsored_slots_hold(five_days, ranker):
    for_applying = with_settings(five_days, "ranking.goal=applications")
    for own, chance in (ranker, "click_chance"), (for_applying, "application_chance"):
        ads = own.recommend(3)
        assert ads.score.is_monotonic_decreasing
        assert ads.score.tolist() == pytest.approx((ads.relevance * ads[chance]).tolist())
    last = ids(ranker, 3, top=EVERY)[-1]
    with shortlists(50, 20):
        slotted = with_settings(five_days, "ranking.sponsored_slots=[4]")
        ads = slotted.recommend(3, jobs=[{"job_id": last, "bid": 1}])
    assert ads.job_id[3] == last and ads.why[3].startswith("sponsored slot")


def test_applications_count_without_a_search_model_and_from_before_the_window(board):
    jobs, made = logged(board, "jobs"), logged(board, "applications")
    board.write(
        "jobs-old.csv",
        "job_id,title,employer,posted_at,closed_at",
        "old,Diver,Reef,2026-02-01,2026-02-20",
    )
    board.write("applications-old.csv", "timestamp,user_id,job_id", "2026-02-19 10:00:00,ann,old")
    board.run("search.enabled=false", "window_days=2", no_promote=True)
    ranker = load_ranker(board.root, board.night(5, trials=True).model)
    assert ranker.lists.index.search_model is None and jobs.industry[ids(ranker)].nunique() >= 6

    early = made[(made.timestamp < "2026-03-03") & made.job_id.isin(ids(ranker, top=EVERY))].iloc[0]
    assert early.job_id not in ids(ranker, early.user_id, top=EVERY)
    repost = [{"job_id": "new", "title": "Diver", "employer": "Reef"}]
    assert "new" in ids(ranker, "bob", jobs=repost, top=EVERY)
    assert "new" not in ids(ranker, "ann", jobs=repost, top=EVERY)
    history = [{"job_id": early.job_id, "clicked": True, "applied": True}]
    assert early.job_id not in ids(ranker, history=history, top=EVERY)


def test_the_command_and_bad_input(five_days, ranker):
    answer = five_days.command("recommend", "--user", 3, "--top", 4)
    assert answer["is_personal"] and [ad["job_id"] for ad in answer["ads"]] == ids(ranker, 3, top=4)
    with pytest.raises(ClicklensError, match="top"):
        ranker.recommend(top=0)
    assert ids(ranker, 3, top=10**30) == ids(ranker, 3, top=EVERY)
    jobs = logged(five_days, "jobs")
    closed = [
        {"job_id": one, "closed_at": "2026-03-02"} for one in jobs.job_id[jobs.closed_at.isna()]
    ]
    assert ids(ranker, 3, jobs=closed) == ids(ranker, jobs=closed) == []


@pytest.mark.parametrize(
    "settings", [(), ("ranking.goal=applications", "ranking.sponsored_slots=[2]")]
)
def test_a_list_is_the_same_in_any_batch(five_days, settings):
    given = [{"job_id": "new", "title": "Manager", "bid": 2}]
    ranker, columns = with_settings(five_days, *settings), ["job_id", "click_chance", "score"]
    batched = replace(ranker.lists, given=ranker.rate(given, print))
    users = ["nobody", *map(str, range(1, 16)), "anonymous"]
    with shortlists(60, 8):  # so few that some must look further
        parts = list(batched.of_users(users, 10, columns))
        found = pa.concat_tables(parts).to_pandas().set_index("user")
        for at, user in enumerate(users):
            alone = ranker.recommend(user, jobs=given)[columns]
            pd.testing.assert_frame_equal(found.loc[at, columns].reset_index(drop=True), alone)
    assert len(parts) > 1


def test_the_nightly_file_and_all_that_takes_users_out_of_it(board, ranker, capsys):
    def exported():
        return pd.read_parquet(board.workspace.latest_lists)

    export_lists(board.context())
    assert "raise recommendations.max_users" in " ".join(capsys.readouterr().err.split())
    lists, views = exported(), logged(board, "views")
    assert set(lists.user_id) == set(views.drop_duplicates("user_id", keep="last").user_id[-5:])
    for user, own in lists.groupby("user_id"):
        assert own.job_id.tolist() == ids(ranker, user) and own["rank"].tolist() == [*range(1, 11)]
    user = lists.user_id[lists.user_id.isin(logged(board, "applications").user_id)].iloc[0]

    draft = board.workspace.latest_lists.with_name(".latest.parquet.abc.tmp")
    draft.write_text(user)
    board.command("forget", "--user", user)
    assert set(exported().user_id) == set(lists.user_id) - {user} and not draft.exists()
    assert ids(load_ranker(board.root), user, top=EVERY) == ids(ranker, top=EVERY)

    export_lists(board.context("personalisation.enabled=false"))
    assert not board.workspace.latest_lists.exists()
    export_lists(board.context())
    assert exported().user_id.nunique() == 5 and user not in set(exported().user_id)
    board.deliver(6, 7).command("ingest", "--set", "event_retention_days=2")
    assert exported().empty


def test_recsys_judges_the_lists_on_days_that_no_model_has_seen(board, tmp_path):
    board.deliver(6, 7, kinds=KINDS).command("ingest")
    pool = SimpleNamespace(in_turn=one_by_one)
    with mock.patch.multiple(recsys, show_report=print, workers=lambda context: nullcontext(pool)):
        outcome = recsys.recsys.fn(
            clicks=True,
            models=["rp3beta", "popularity"],
            export_lists=tmp_path,
            workspace=board.root,
        )
    figures = pd.DataFrame(outcome["forward"]["figures"]).set_index(["group", "model"])
    assert figures.ndcg["all"].idxmax() == "recommend"
    assert figures.recall["new jobs", "recommend"] > figures.recall["new jobs", "rp3beta"] == 0
    report = Path(outcome["report"]).with_name("report.md").read_text()
    assert "For lists of jobs, use the board's own lists" in outcome["conclusion"][0]
    assert not re.findall(r"\b(?:items?|ratings?|rated|watch\w*)\b", report)
    # The one model is that of the fifth night.
    assert [one.version for one in board.context().artifacts.of_kind("model")] == [board.live()]

    jobs, clicks = logged(board, "jobs"), logged(board, "clicks")
    listed = pd.read_csv(tmp_path / "rp3beta.csv", dtype=str)
    assert jobs.closed_at[listed["item"]].isna().all()
    assert listed.merge(clicks, left_on=["user", "item"], right_on=["user_id", "job_id"]).empty
    user, best = listed.iloc[0][["user", "item"]]
    assert load_recommender(board.root, "rp3beta").recommend(user)["item"][0] == best
    closing = jobs.loc[[best]].assign(closed_at="2026-03-08")
    closing.to_csv(board.workspace.logs / "jobs-2026-03-08.csv", index=False)
    board.command("ingest")
    assert best not in set(load_recommender(board.root, "rp3beta").recommend(user)["item"])
