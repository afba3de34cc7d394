import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from clicklens import ClicklensError, load_model, load_ranker
from clicklens.lifecycle.state.storage import read_state

NEW = {"job_id": "new", "title": "Office Manager", "description": "Run the office.", "bid": 2}

pytestmark = pytest.mark.filterwarnings("ignore:The model was trained with")


@pytest.fixture(scope="module")
def ranker(trained):
    return load_ranker(trained.root)


def test_ads_stand_by_click_chance_times_bid(ranker, jobs):
    ads = ranker.rank("manager", [*jobs.job_id, jobs.job_id[0]], context={"Device": "mobile"})
    assert sorted(ads.job_id) == sorted(jobs.job_id)
    assert ads.score.is_monotonic_decreasing
    assert list(ads.score) == list(ads.click_chance * ads.bid)
    assert list(ads.bid) == list(jobs.set_index("job_id").bid[ads.job_id].astype(float))
    fits = ads.title.str.contains("manager", case=False)
    assert ads.click_chance[fits].mean() > 1.3 * ads.click_chance[~fits].mean()
    on_desktop = ranker.rank("manager", jobs.job_id, context={"device": "desktop"})
    assert on_desktop.click_chance.mean() > 1.1 * ads.click_chance.mean()


def test_a_query_finds_and_scores_an_ad_with_or_without_accents(ranker):
    plain, accented = ranker.rank("manager"), ranker.rank("mánagér")
    pd.testing.assert_frame_equal(plain, accented)
    assert "new" in set(ranker.rank("manager", jobs=[NEW | {"title": "Mänager"}]).job_id)


def test_a_value_of_context_that_the_logs_never_had_is_warned_of(ranker, jobs, recwarn):
    def views(*devices):
        return [{"job_id": jobs.job_id[0], "device": device} for device in devices]

    ranker.rank("manager", context={"device": " MOBILE"})
    ranker.predict(views("desktop", None))
    assert not recwarn
    with pytest.warns(UserWarning, match="device 'iPhone 15' is unknown"):
        ranker.rank("manager", context={"device": "iPhone 15"})
    with pytest.warns(UserWarning, match=r"device 'tv' \(and 1 more\) is unknown"):
        ranker.predict(views("mobile", "tv", "watch", "tv"))


def test_a_missing_column_is_warned_of_with_a_remedy_that_exists(ranker, jobs):
    new = jobs[:3].assign(job_id=["a", "b", "c"])
    for column, remedy in {"salary": "columns.salary", "state": "columns.state"}.items():
        with pytest.warns(UserWarning, match=f"trained with {column}, .*{remedy}"):
            ranker.rank("manager", new.job_id, jobs=new.drop(columns=column))


def test_the_reasons_name_what_sets_an_ad_apart(ranker):
    twins = [NEW, NEW | {"job_id": "dear", "bid": 8}]
    ads = ranker.rank("manager", ["new", "dear"], jobs=twins)
    assert list(zip(ads.job_id, ads.why, strict=True)) == [
        ("dear", "bid +100%"),
        ("new", "bid -50%"),
    ]
    assert ranker.rank("manager", ["new", "dear"], jobs=twins, top=1).why[0] == "bid +100%"


def test_a_search_with_an_id_is_in_the_experiment(ranker, jobs):
    ids, by_model = list(jobs.job_id[:9]), ranker.rank("manager", jobs.job_id[:9], top=5)
    expected = {"control": ids[:5], "model": list(by_model.job_id)}
    arms = []
    for number in range(100):
        ads = ranker.rank("manager", ids, search_id=number, top=5)
        [arm] = set(ads.variant)
        assert list(ads.job_id) == expected[arm]
        arms.append(arm)
    assert expected["control"] != expected["model"] and 3 <= arms.count("control") <= 20

    in_control = arms.index("control")
    for asked in ({"job_ids": ids, "user_id": "ann"}, {"search_id": in_control}):
        assert "variant" not in ranker.rank("manager", **asked)
    for user in range(1, 20):
        searches = ((user, in_control), (str(user), "other"), (float(user), "third"))
        found = (ranker.rank("a", ids, user_id=u, search_id=s).variant[0] for u, s in searches)
        assert len(set(found)) == 1
    shared = (ranker.rank("a", ids, user_id="Guest", search_id=s).variant[0] for s in range(100))
    assert list(shared) == arms


def test_a_setting_keeps_the_order_by_relevance(trained):
    learned = trained.command("rank", "manager", "--top", 500)
    kept = trained.command("rank", "manager", "--top", 500, "--set", "ranking.formula=relevance")
    assert (learned["formula"], kept["formula"]) == ("click_chance", "relevance")
    ads, others = (pd.DataFrame(one["ads"]).set_index("job_id") for one in (kept, learned))
    assert list(ads.score) == pytest.approx(
        sorted(ads.relevance * ads.adjusted_ctr * ads.bid)[::-1]
    )
    assert list(ads.index) != list(others.index)
    assert ads.click_chance.to_dict() == others.click_chance.to_dict()


def test_given_ads_join_leave_and_change_the_matches(ranker, jobs):
    before = ranker.rank("manager")
    retitled, closed = before.job_id[:2]
    given = [
        NEW | {"title": "Cook"},
        NEW,  # the later row of an id counts
        {"job_id": retitled, "title": "Cook", "description": None},
        NEW | {"job_id": closed, "closed_at": "2026-03-03"},
    ]
    after = ranker.rank("manager", jobs=given)
    assert sorted(after.job_id) == sorted(["new", *before.job_id[2:]])


def test_predict_reads_time_position_and_ids_as_the_logs_do(ranker, jobs):
    views = pd.DataFrame({"job_id": jobs.job_id[:20], "query": "manager"})
    plain = list(ranker.predict(views))
    for same in (
        views.assign(job_id=views.job_id.astype(int)),
        views.assign(timestamp="2026-03-04 00:00", position=1),
        views.assign(timestamp=pd.Timestamp("2026-03-03 20:00", tz="America/New_York")),
        views.assign(timestamp="4 March 2026", position=np.nan),
        views.assign(timestamp=1772625600),
        views.assign(timestamp=pd.NaT),
    ):
        assert list(ranker.predict(same)) == plain
    assert list(ranker.predict(views.assign(timestamp="2026-04-04"))) != plain
    assert ranker.predict(views.assign(position=8)).sum() < 0.6 * sum(plain)
    with pytest.raises(ClicklensError, match=r"views\[0\].position.*first_position"):
        ranker.predict(views.assign(position=0))
    assert ranker.predict(views[:0]).shape == (0,)


def test_an_unknown_id_is_an_ad_about_which_nothing_is_known(ranker, jobs):
    views = [{"job_id": one, "query": "manager"} for one in ("x", *jobs.job_id, None)]
    first, *known, last = ranker.predict(views)
    assert min(known) < first == last < max(known)
    with pytest.warns(UserWarning, match="None of these job ids"):
        ranker.rank("manager", [jobs.job_id[0].lstrip("0")])


def test_the_answer_names_its_unknown_ids(ranker, jobs, api):
    search = {"query": "manager", "job_ids": ["x", *jobs.job_id[:3], "y"]}
    ads = ranker.rank(**search)
    assert set(ads.job_id[ads.why == "nothing is known of this ad"]) == {"x", "y"}
    assert api.post("/rank", json=search | {"top": 1}).json()["unknown_ids"] == ["x", "y"]


@pytest.mark.parametrize("has_search_model", [True, False])
def test_exploring_draws_from_the_posterior(ranker, released, has_search_model):
    ranker = ranker if has_search_model else load_ranker(released)
    known = ranker.rank("nurse").sort_values("adjusted_ctr").job_id.iloc[-1]
    search = {"query": "nurse", "job_ids": [known, "new"], "jobs": [NEW | {"title": "Nurse"}]}
    expected = ranker.rank(**search).set_index("job_id").click_chance
    random = np.random.default_rng(0)
    draws = pd.concat(ranker.rank(**search, explore=random) for _ in range(100))
    chances = draws.groupby("job_id").click_chance
    assert ((chances.mean() - expected).abs() < 4 * chances.sem()).all()
    spread = chances.std() / chances.mean()
    assert spread["new"] > spread[known] > 0
    assert draws.why.str.contains("exploration").any()
    assert not ranker.rank(**search, explore=True).equals(ranker.rank(**search, explore=True))


def test_without_a_search_model_the_chance_is_the_adjusted_ctr(released):
    ranker, published = load_ranker(released), pd.read_parquet(released / "scores/latest.parquet")
    assert ranker.predict(published) == pytest.approx(published.adjusted_ctr.to_numpy())
    with pytest.warns(UserWarning, match="does not use the context 'device'"):
        ads = ranker.rank("nurse", published.job_id, context={"device": "mobile"})
    unfit = ads[ads.relevance == 0]
    assert 0 < len(unfit) < len(ads) and (unfit.adjusted_ctr * unfit.bid).is_monotonic_decreasing


def test_a_copy_of_the_artifact_is_a_deployment(trained, ranker, jobs, tmp_path):
    folder = trained.workspace.artifacts / "ranker" / read_state(trained.workspace).published.ranker
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert load_ranker(copy).rank("manager").equals(ranker.rank("manager"))
    assert list(load_model(copy).predict(jobs)) == list(load_model(trained.root).predict(jobs))
    with pytest.raises(ClicklensError, match=trained.old):
        load_ranker(copy, trained.old)
    script = (
        f"import sys, clicklens; clicklens.load_ranker({str(copy)!r}).rank('manager');"
        "assert 'prefect' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert sorted(copy.iterdir()) == sorted(copy / path.name for path in folder.iterdir())

    with (copy / "ranker.bin").open("r+b") as file:
        file.write(b"!")
    with pytest.raises(ClicklensError, match="damaged"):
        load_ranker(copy)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"query": None}, "query must be text"),
        ({"query": " ?! "}, "query has no words"),
        ({"job_ids": "12"}, "job_ids must be a list"),
        ({"top": 0}, "top must be"),
        ({"context": "mobile"}, "context must be a dict"),
    ],
)
def test_a_wrong_call_is_explained(ranker, call, cause):
    with pytest.raises(ClicklensError, match=cause):
        ranker.rank(**{"query": "cook"} | call)


@pytest.mark.parametrize("as_frame", [list, pd.DataFrame])
def test_a_partial_row_updates_just_its_fields(ranker, jobs, as_frame):
    whole = jobs[:3].copy()
    whole.loc[0, "bid"], whole.loc[1, "salary"], whole.loc[2, "description"] = "9", "1000", "Cook"
    names = ["bid", "salary", "description"]
    rows = [whole.loc[at, ["job_id", name]].to_dict() for at, name in enumerate(names)]
    expected = ranker.rank("manager", whole.job_id, jobs=whole)
    pd.testing.assert_frame_equal(
        ranker.rank("manager", whole.job_id, jobs=as_frame(rows)), expected
    )
    assert not expected.equals(ranker.rank("manager", whole.job_id))

    first, *others = ranker.rank("manager").job_id
    filled = as_frame([{"job_id": first, "closed_at": "2026-03-03"}])
    assert sorted(ranker.rank("manager", jobs=filled).job_id) == sorted(others)
    with pytest.raises(ClicklensError, match="has no column for title"):
        ranker.rank("manager", jobs=as_frame([{"job_id": "new", "bid": 1}]))
