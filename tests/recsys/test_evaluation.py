from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse

from clicklens.recsys.evaluation import evaluate, metrics_of, uninformative_metrics
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.lists import Choice, top_lists
from clicklens.recsys.metrics import NDCG, RMSE, Metric
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.splits import RatingSplit


@pytest.fixture
def ann(dataset_of):
    """She has rated `a` in training; `b` and `c` are her tests; only Bob knows `d`."""
    data = dataset_of(["bob", "@ann", "@ann", "@ann"], "dabc", [1, 3, 5, 2])
    return RatingSplit(
        data, np.array([SplitPart.TRAIN, SplitPart.TRAIN, SplitPart.TEST, SplitPart.TEST])
    )


def score_file(split, user="@ann", **scores):
    rows = {
        "user": [user] * len(scores),
        "item": list(scores),
        "score": list(map(float, scores.values())),
    }
    return ScoreFile.from_rows(pa.table(rows), split.dataset)


def judged(split, **scores):
    users, figures = evaluate(score_file(split, **scores), split, [10], predicts_stars=True)
    return users.to_pylist()[1] | dict(figures)


def test_the_truth_as_scores_is_perfect(ann):
    row = judged(ann, b=5, c=2, d=0)
    assert (row["ndcg_tested"], row["ndcg_all_10"], row["rmse_tested"]) == (1, 1, 0)


@pytest.mark.parametrize("score", [0, -1e300])
def test_a_missing_pair_ranks_below_any_score_and_leaves_no_rmse(ann, score):
    row = judged(ann, c=score)
    assert row["ndcg_tested"] == pytest.approx((3 + 31 / np.log2(3)) / (31 + 3 / np.log2(3)))
    assert (row["rmse_tested"], row["unscored_ratings"]) == (None, 1)


def test_scores_keep_their_double_precision(ann):
    assert judged(ann, b=1 + 1e-12, c=1)["ndcg_tested"] == 1


def test_rmse_is_in_the_units_of_the_file(dataset_of):
    data = dataset_of(["bob", "@ann", "@ann"], "aab", [0, 100, 80])
    assert judged(RatingSplit(data, np.array([0, 0, 2])), b=70)["rmse_tested"] == pytest.approx(10)


def test_unknown_ids_are_left_out_and_exported_ones_come_back(ann):
    assert len(score_file(ann, b=1, z=2)) == 1
    assert len(score_file(ann, user="'@ann", b=1)) == 1
    with pytest.raises(ValueError, match="no row"):
        score_file(ann, user="eve", b=1)


def test_a_list_leaves_out_test_ratings_too(ann):
    scorer, choice = score_file(ann, a=9, b=4, d=3), Choice.of(ann.dataset, None)
    assert top_lists(scorer, choice, np.array([1]), 10)["item"].to_pylist() == ["d"]


def test_every_user_gets_their_best_unrated_items_in_order(split, scorer_of):
    scores = np.random.default_rng(0).integers(50, size=(300, 240))
    lists = top_lists(scorer_of(scores), Choice.of(split.dataset, None), np.arange(300), 7)
    unrated = np.where(split.dataset.matrix.csr.toarray() > 0, -1, scores)
    best = np.argsort(-unrated, kind="stable")[:, :7].ravel()
    assert lists["item"].to_pylist() == split.dataset.items["item"].take(best).to_pylist()
    assert lists["rank"].to_pylist() == list(range(1, 8)) * 300


@pytest.mark.parametrize(
    ("tested", "others", "withheld"),
    [(1, 0, ["all"]), (0.95, 0, ["all"]), (0.3, 0, ["all"]), (0.97, 0.1, ["all"]), (0.6, 0.1, []),
     (1, 1, []), (0.97, 0.97, [])],
)  # fmt: skip
def test_a_file_whose_pairs_give_the_test_away_is_not_judged_over_all_items(
    split, tested, others, withheld
):
    is_tested = split.test.held_out.csr.toarray() > 0
    chances = np.random.default_rng(0).random(is_tested.shape)
    scores = ScoreFile(
        scipy.sparse.csr_matrix(chances * (chances < np.where(is_tested, tested, others)))
    )
    users, figures = evaluate(scores, split, [10], predicts_stars=True)
    assert figures.withheld == withheld
    assert (users["precision_all_top_10"].null_count == 300) == bool(withheld)
    assert users["ndcg_tested"].null_count < 300


def test_precision_by_length_agrees_with_the_cut_offs(split, scorer_of):
    scorer = scorer_of(np.random.default_rng(0).random((300, 240)))
    users, figures = evaluate(scorer, split, [17], predicts_stars=False)
    warm = users.to_pandas().query("not is_cold")
    assert figures.precision_by_length[16] == pytest.approx(warm["precision_all_top_17"].mean())


def test_metrics_that_cannot_tell_models_apart_are_found(split, dataset_of):
    def blind(split):
        return uninformative_metrics(split.test, metrics_of(split.test, [5, 240]))

    long_lists = {m.name for m in blind(split) if (m.candidates, m.k) == ("all", 240)}
    assert long_lists == {"precision", "recall", "hit_rate", "popularity"}
    assert not [metric for metric in blind(split) if metric.k != 240]
    ratings = split.dataset.matrix
    ones = RatingSplit(dataset_of(ratings.users, ratings.items, [1] * len(ratings)), split.parts)
    assert {NDCG, RMSE} <= set(blind(ones))
    assert Metric("precision", "all", "top", 5) not in blind(ones)


def test_a_threshold_widens_the_top_ratings(ann, scorer_of):
    def recall(top_rating):
        split = replace(ann, top_rating=top_rating)
        users, _ = evaluate(scorer_of([[0, 0, 1, 0]] * 2), split, [1], predicts_stars=False)
        return users["recall_all_top_1"][1].as_py()

    assert (recall(None), recall(2)) == (0, 0.5)
