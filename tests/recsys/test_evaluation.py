import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.evaluation import evaluate, top_items
from clicklens.recsys.score_file import ScoreFile
from clicklens.recsys.splits import RatingSplit, SplitPart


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
    users, figures = evaluate(score_file(split, **scores).scores, split, predicts_stars=True)
    return users.to_pylist()[1] | dict(figures)


def test_the_truth_as_scores_is_perfect(ann):
    row = judged(ann, b=5, c=2)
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


def test_top_items_leave_out_what_is_known_and_show_the_test_rating(ann):
    listed = top_items(score_file(ann, a=9, b=2, d=3).scores, ann, user=1)
    assert [(row.item, row.test_rating) for row in listed] == [("d", None), ("b", 5)]
