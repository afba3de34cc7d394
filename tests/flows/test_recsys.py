import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clicklens import load_recommender
from clicklens.errors import ClicklensError, UsageError
from clicklens.flows.runtime.launch import launch
from clicklens.recsys.metrics import NDCG, RMSE, Metric
from clicklens.recsys.results import RecsysOutcome
from clicklens.recsys.simulator import write_ratings
from tests.board import Board

pytestmark = pytest.mark.system

TOP_PRECISION = Metric("precision", "all", "top", 100)


@pytest.fixture
def ratings(tmp_path):
    return write_ratings(tmp_path / "it's here", users=120, items=150, ratings=4000)


def figures(outcome, metric):
    return {row.model: row.value for row in RecsysOutcome(**outcome).results if row.of == metric}


def test_the_command_reports_results_bad_rows_and_top_titles(clicklens, ratings):
    with ratings.open("a") as file:
        file.write("1,2,five,1700000000\n")
    run = clicklens("recsys", ratings.parent, "--models", "ccd, random", "--top", "3", "--json")
    outcome = json.loads(run.stdout)
    assert "line 4002" in run.stderr
    assert list(outcome["fit_seconds"]) == ["ccd", "random"]
    assert len(outcome["results"]) == 53 + 52
    assert all(row["low"] <= row["value"] <= row["high"] for row in outcome["results"])
    assert [" film " in row["title"] for row in outcome["top"]["ccd"]] == [True] * 10
    assert outcome["tuning"]["ccd"]["state"] == "tuned"
    assert (
        r"\toprule"
        in Path(outcome["report"]).with_name("tables").joinpath("main-results.tex").read_text()
    )
    assert "Paired tests" in Path(outcome["report"]).read_text()


def test_an_unknown_model_is_a_usage_error_that_suggests_one(clicklens, ratings):
    assert "Did you mean hpf?" in clicklens("recsys", ratings, "--models", "hfp", status=2).stderr


def test_adding_a_model_fits_only_that_one(make_context, ratings):
    context = make_context()
    first = launch(context, "recsys", ratings=ratings, models=["hpf"])
    second = launch(
        make_context("recsys.ccd.factors=5"), "recsys", ratings=ratings, models=["hpf", "ccd"]
    )
    assert second["fit_seconds"]["hpf"] == first["fit_seconds"]["hpf"]
    kinds = "ratings", "split", "recommender", "evaluation"
    assert [len(context.artifacts.of_kind(kind)) for kind in kinds] == [1, 1, 2, 2]


def test_scores_from_a_file_are_judged_on_the_exported_split(make_context, ratings, tmp_path):
    context, folder = make_context(), tmp_path / "split"
    launch(context, "recsys", ratings=ratings, models=["popularity"], export_split=folder)
    train, validation, test = (
        pd.read_csv(folder / f"{n}.csv") for n in ("train", "validation", "test")
    )
    test.rename(columns={"rating": "score"}).to_csv(tmp_path / "truth.csv", index=False)
    counts = pd.concat([train, validation]).value_counts("item").rename("score").reset_index()
    counts.merge(test[["user"]].drop_duplicates(), "cross").to_csv(
        tmp_path / "counts.csv", index=False
    )
    scores = [f"{name}={tmp_path / name}.csv" for name in ("truth", "counts")]

    outcome = launch(context, "recsys", ratings=ratings, models=["popularity"], scores=scores)
    ndcg, precision = figures(outcome, NDCG), figures(outcome, TOP_PRECISION)
    assert (ndcg["truth"], figures(outcome, RMSE)["truth"]) == pytest.approx((1, 0))
    assert "truth" not in precision
    assert ndcg["counts"] == pytest.approx(ndcg["popularity"], abs=1e-12)
    assert precision["counts"] == pytest.approx(precision["popularity"], abs=1e-12)


def test_repeats_give_a_spread_and_ease_steps_aside(make_context, ratings):
    context = make_context("recsys.repeats=2", "recsys.ease.max_items=10")
    outcome = launch(context, "recsys", ratings=ratings, models=["ease", "popularity"])
    assert "max_items" in outcome["stepped_aside"]["ease"]
    assert {row["model"] for row in outcome["results"]} == {"popularity"}
    assert max(row["spread"] for row in outcome["results"]) > 0


def test_faults_are_explained_and_the_ratings_are_never_overwritten(make_context, ratings):
    train = ratings.rename(ratings.with_name("train.csv"))
    with pytest.raises(UsageError, match="overwrite"):
        launch(make_context(), "recsys", ratings=train, export_split=train.parent)
    with pytest.raises(ClicklensError, match="no user 'nobody'"):
        launch(make_context(), "recsys", ratings=train, top="nobody")
    with pytest.raises(ClicklensError, match="does not exist"):
        launch(make_context(), "recsys", ratings=ratings)


def test_a_time_cut_of_movielens_reports_cold_users_apart(make_context, shared_data):
    context = make_context("recsys.split.method=time")
    outcome = launch(context, "recsys", ratings=shared_data / "ml-100k", models=["ccd"])
    warm, cold = (outcome[key][-1]["users"] for key in ("results", "cold_results"))
    assert warm < cold == outcome["split"]["cold_users"] == outcome["split"]["tested_users"] - warm


def test_prefect_is_never_told_a_users_id(make_context, prefect_server):
    board = Board(make_context())
    pairs = [(user, (user + step) % 20) for user in range(30) for step in range(8)]
    rows = [f"@1T10:{user:02}:{job:02},j{job},visitor-{user},1" for user, job in pairs]
    board.drop("views.csv", *rows, header="timestamp,job_id,user_id,clicked")
    board.ingest()
    asked = {"clicks": True, "models": ["popularity"]}

    assert launch(board.context, "recsys", **asked, top="visitor-7")["top"]["popularity"]
    with pytest.raises(ClicklensError, match="has no click"):
        launch(board.context, "recsys", **asked, top="visitor-99")

    stored = [file.read_bytes() for file in prefect_server.log.parent.glob("prefect.db*")]
    assert b"the chosen user" in b"".join(stored)
    assert b"visitor-" not in b"".join(stored)


OWN_MODEL = """
import numpy as np

class Counts:
    def fit(self, ratings):
        self.counts = ratings.getnnz(axis=0)

    def scores(self, users):
        return np.tile(self.counts, (len(users), 1))
"""


def test_a_given_split_of_pairs_with_candidates_and_a_model_of_ones_own(
    clicklens, ratings, tmp_path
):
    pairs = pd.read_csv(ratings).iloc[:, :2].set_axis(["user", "item"], axis=1)
    test = pairs.groupby("user").sample(1, random_state=0)
    train = pairs.drop(test.index)
    others = test[["user"]].merge(pd.DataFrame({"item": range(1, 40)}), "cross")
    listed = pd.concat([others, pairs, pairs]).drop_duplicates(keep=False)
    for name, frame in {"train": train, "test": test, "listed": listed}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "mine.py").write_text(OWN_MODEL)

    run = clicklens(
        *("recsys", "train.csv", "--test", "test.csv", "--candidates", "listed.csv"),
        *("--models", "popularity,itemknn,ccd,mine:Counts", "--set", "recsys.cutoffs=[3]"),
        *("--export-lists", "lists", "--workspace", "work", "--json"),
    )
    outcome = json.loads(run.stdout)
    hit_rates, counts = (
        figures(outcome, Metric("hit_rate", "listed", "any", 3)),
        train["item"].value_counts(),
    )

    def chance_of_hit(user, item):
        rivals = counts.reindex(listed["item"][listed["user"] == user], fill_value=0)
        own = counts.get(item, 0)
        return np.clip((3 - (rivals > own).sum()) / ((rivals == own).sum() + 1), 0, 1)

    warm = test[test["user"].isin(train["user"])]
    expected = np.mean([chance_of_hit(*pair) for pair in warm.to_numpy()])
    assert hit_rates["popularity"] == hit_rates["mine:Counts"] == pytest.approx(expected)
    assert hit_rates["itemknn"] > expected and list(outcome["stepped_aside"]) == ["ccd"]

    exported = pd.read_csv(tmp_path / "lists" / "itemknn.csv", dtype=str).query("user == '3'")
    recommender = load_recommender(tmp_path / "work")
    assert recommender.name == "itemknn"
    assert recommender.recommend(3)["item"].tolist() == exported["item"].tolist()
    assert not exported["item"].astype(int).isin(pairs["item"][pairs["user"] == 3]).any()
    popular = load_recommender(tmp_path / "work", "popularity").recommend_new([1], top=1)
    assert popular["score"][0] == (pairs["item"] == int(popular["item"][0])).sum()
    with pytest.raises(ClicklensError, match="It has: popularity, itemknn"):
        load_recommender(tmp_path / "work", "hpf", outcome["version"])


@pytest.mark.slow
def test_the_split_of_he_et_al_gives_the_published_hit_rates(make_context, shared_data):
    folder = shared_data / "ncf-ml-1m"
    train, test, listed = (folder / f"{name}.csv.gz" for name in ("train", "test", "candidates"))
    models = ["popularity", "ials"]
    outcome = launch(
        make_context(), "recsys", ratings=train, test=test, candidates=listed, models=models
    )
    hit_rates = figures(outcome, Metric("hit_rate", "listed", "any", 10))
    assert hit_rates["popularity"] == pytest.approx(0.4531, abs=0.003)
    assert hit_rates["ials"] >= 0.72


@pytest.mark.slow
def test_fold_u3_of_movielens_100k(make_context, shared_data, tmp_path):
    lines = (shared_data / "ml-100k" / "u.data").read_text().splitlines(keepends=True)
    train, test = tmp_path / "u3.base", tmp_path / "u3.test"
    train.write_text("".join(lines[:40_000] + lines[60_000:]))
    test.write_text("".join(lines[40_000:60_000]))
    outcome = launch(make_context(), "recsys", ratings=train, test=test, models=["bmf"])
    assert 0.86 < figures(outcome, RMSE)["bmf"] < 0.8944


@pytest.mark.slow
def test_movielens_1m_reaches_the_published_figures(make_context, shared_data):
    models = ["hpf", "bnpf", "bnbp", "ccd", "hybrid"]
    outcome = launch(make_context(), "recsys", ratings=shared_data / "ml-1m", models=models)
    precision, recall, top_precision, top_recall = (
        figures(outcome, Metric(metric, "all", relevant, 100))
        for relevant in ("any", "top")
        for metric in ("precision", "recall")
    )
    ndcg, tested = (
        figures(outcome, NDCG),
        figures(outcome, Metric("precision", "tested", "top", 100)),
    )
    assert precision["bnpf"] >= 0.140 and recall["bnpf"] >= 0.505
    assert precision["hpf"] >= 0.143 and recall["hpf"] >= 0.520
    assert recall["bnbp"] == pytest.approx(recall["hpf"], rel=0.1)
    assert 0.83 < figures(outcome, RMSE)["ccd"] <= 0.855 and ndcg["ccd"] >= 0.917
    for poisson in models[:3]:
        assert top_precision[poisson] > top_precision["ccd"]
        assert top_recall[poisson] > top_recall["ccd"]
        assert tested["ccd"] > tested[poisson] and ndcg["ccd"] > ndcg[poisson]
    assert top_precision["hybrid"] > top_precision["hpf"] and ndcg["hybrid"] > ndcg["ccd"]
    assert "at least hpf's at every list length" in " ".join(outcome["conclusion"])
