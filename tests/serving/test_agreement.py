"""The API, `rank`, `score` and the Python calls give the same numbers for the same ads."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from clicklens import load_model, load_ranker
from clicklens.ctr.search.matching.match import query_words

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = st.sampled_from(
    [
        *("manager", "Nurse", "DRIVER", "senior", "C++", ".NET", "看護師", "Straße", "cafe\u0301"),
        *("İş", "ﬁnance", "2.0", "007", "NULL", "<b>", "&amp;", "=1+1", '"', "'", ",", "\\", "%"),
        *("🙂", "\u00a0", "\u200b", "\t", "\n", "\r\n", " ", "!!!", "a" * 300),
    ]
)
TEXT = st.lists(WORDS, max_size=8).map(" ".join)
ANY_QUERY = TEXT.filter(lambda text: len(text) < 990)  # the API takes 1,000 characters
QUERY = ANY_QUERY.filter(query_words)
DEVICE = st.sampled_from(["mobile", "Desktop", " tablet ", "watch", "", "0"])
CELLS = {
    "title": TEXT.map("Clerk ".__add__),
    "description": TEXT,
    "employer": TEXT | st.just("0042"),
    "industry": st.just(""),  # a known ad would keep a field that its row leaves out
    "state": st.sampled_from(["TX", "tx ", "", "\\N", "Zürich"]),
    "salary": st.sampled_from(["", "0", "-5", "52000", "52000.0", "1e300", "$18 per hour", "lots"]),
    "zip": st.sampled_from(["02134", "2134", "10001.0", ""]),
    "grade": st.sampled_from(["2.0", "2", "2.50", "1e0", ""]),
    "fee": st.sampled_from(["102500", "102500.00", "99.5", ""]),
    "remote": st.sampled_from(["True", "FALSE", "1", ""]),
    "level": st.sampled_from(["None", "senior", ""]),
    "bid": st.sampled_from(["", "0", "0.35", "12", "1e-9"]),
    "posted_at": st.sampled_from(["", "2026-03-01", "2026-03-02T23:30:00-05:00", "2031-01-01"]),
}


def examples(quick):
    return pytest.mark.parametrize("count", [quick, pytest.param(100, marks=pytest.mark.slow)])


def same(first, *others):
    for other in others:
        np.testing.assert_allclose(other, first, rtol=1e-9, atol=0)


def searching(count):
    """Without shrinking, which would run the commands for minutes."""
    quiet = {"deadline": None, "suppress_health_check": list(HealthCheck)}
    return settings(max_examples=count, derandomize=True, phases=[Phase.generate], **quiet)


@pytest.fixture(scope="module")
def ranker(trained):
    return load_ranker(trained.root)


@examples(6)
def test_on_new_and_changed_ads(trained, ranker, jobs, api, tmp_path, count):
    model, file, output = load_model(trained.root), tmp_path / "ads.csv", tmp_path / "out.parquet"
    ids = st.sampled_from([*jobs.job_id[:5], "new", "Ünï", "a b", "=2+2", "x" * 200])
    an_ad = st.fixed_dictionaries({"job_id": ids, **CELLS})
    some_ads = st.lists(an_ad, min_size=1, max_size=8, unique_by=lambda ad: ad["job_id"])

    @searching(count)
    @given(some_ads, ANY_QUERY, DEVICE)
    def check(ads, query, device):
        note(repr((ads, query, device)))
        text = io.StringIO()
        writer = csv.DictWriter(text, ads[0], quoting=csv.QUOTE_ALL)
        writer.writeheader(), writer.writerows(ads)
        file.write_bytes(text.getvalue().encode("utf-8-sig"))
        prose = {"description": str, "employer": str}  # whose words 007 and 7 are not the same
        frame = pd.read_csv(file, keep_default_na=False, na_values=[""], dtype=prose)

        trained.command("score", file, "--output", output)
        scores, answer = pd.read_parquet(output), api.post("/score", json={"jobs": ads}).json()
        assert list(scores.job_id) == answer["job_id"]
        for name in scores.columns[1:]:
            same(scores[name], answer[name])
        same(scores.ctr, model.predict(frame), [model.predict([ad])[0] for ad in ads])

        search = {"query": query, "job_ids": [*scores.job_id, jobs.job_id[9], "unheard of"]}
        search["context"] = {"device": device}
        served = api.post("/rank", json=search | {"jobs": ads, "explain": True}).json()["ads"]
        served, ranked = pd.DataFrame(served), ranker.rank(**search, jobs=frame)
        pd.testing.assert_frame_equal(served, ranked, rtol=1e-9, atol=0)
        views = ranked[["job_id"]].assign(query=query, device=device)
        same(ranked.click_chance, ranker.predict(views, frame))
        same(scores.adjusted_ctr, ranked.set_index("job_id").adjusted_ctr[scores.job_id])

    check()


@pytest.mark.parametrize("query", ["\u200b", "NULL", " \u00a0", "!!!\r\n!"])
def test_a_query_without_words_is_read_as_in_the_logs(ranker, jobs, query):
    ranked = ranker.rank(query, jobs.job_id[:5])
    same(ranked.click_chance, ranker.predict(ranked[["job_id"]].assign(query=query)))


@examples(10)
def test_on_the_boards_own_ads(trained, ranker, jobs, api, count):
    published = pd.read_parquet(trained.workspace.latest_scores).set_index("job_id")

    @searching(count)
    @given(QUERY.map("manager ".__add__), DEVICE)
    def check(query, device):
        listed = pd.DataFrame(trained.command("rank", query, f"--context=device={device}")["ads"])
        search = {"query": query, "context": {"device": device}, "top": 10}
        ids = list(listed.job_id)
        for asked in ({}, {"job_ids": ids}, {"job_ids": ids, "jobs": jobs[jobs.job_id.isin(ids)]}):
            ranked = ranker.rank(**search, **asked)
            if "jobs" in asked:
                asked["jobs"] = asked["jobs"].to_dict("records")
            served = pd.DataFrame(api.post("/rank", json=search | asked).json()["ads"])
            assert list(ranked.job_id) == list(served.job_id) == ids
            for name in ("click_chance", "bid", "score"):
                same(listed[name], ranked[name], served[name])
        same(listed.adjusted_ctr, published.adjusted_ctr[ids])

    check()
