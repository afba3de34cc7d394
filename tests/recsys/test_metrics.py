import itertools

import numpy as np
import pytest
import pytrec_eval

from clicklens.recsys import ranking
from clicklens.recsys.metrics import METRICS, NDCG, RMSE, Metric, per_user, pool
from clicklens.recsys.ranking import rank

NAN = np.nan


@pytest.fixture
def judge(matrix_of):
    def judge(metric, scores, tested, known=None):
        scores, held_out = np.array(scores, float), matrix_of(tested)
        known = matrix_of(np.full(scores.shape, NAN) if known is None else known)
        return per_user(metric, rank(lambda users: scores[users], known, held_out), held_out)

    return judge


@pytest.mark.parametrize(
    ("scores", "rmse", "ndcg"),
    [([0.5, 0.6, 0.2, 2, 0.5], 3.0627, 0.9948), ([4, 2.4, 2.9, 3, 3], 1.3092, 0.7791)],
)
def test_a_worse_rmse_can_go_with_a_better_order(judge, scores, rmse, ndcg):
    truth = [[3, 4, 3, 5, 4]]
    assert judge(RMSE, [scores], truth) == pytest.approx([rmse], abs=5e-5)
    assert judge(NDCG, [scores], truth) == pytest.approx([ndcg], abs=5e-5)


def test_equal_scores_get_the_expected_ndcg(judge):
    assert judge(NDCG, [[1, 1, 1]], [[5, 1, 1]]) == pytest.approx([0.7295], abs=5e-5)


@pytest.mark.parametrize("metric", [m for m in METRICS if m != RMSE], ids=lambda m: m.key)
def test_agrees_with_trec_eval(judge, metric, monkeypatch):
    monkeypatch.setattr(ranking, "_BLOCK_CELLS", 1)
    random = np.random.default_rng(0)
    stars, part = random.integers(1, 6, (40, 400)).astype(float), random.random((40, 400))
    tested, known = np.where(part < 0.35, stars, NAN), np.where(part > 0.8, stars, NAN)
    scores = random.permuted(np.tile(np.arange(400.0), (40, 1)), axis=1) + 50.25 * np.sqrt(stars)
    competes = ~np.isnan(tested) if metric.candidates == "tested" else np.isnan(known)
    grades = {"top": stars == 5, "any": stars > 0, None: 2**stars - 1}[metric.relevant]

    def by_user(values, keep):
        return {
            str(u): {str(i): values[u, i].item() for i in np.flatnonzero(keep[u])}
            for u in range(40)
        }

    name = {"precision": "P", "recall": "recall", "ndcg": "ndcg_cut"}[metric.name]
    name = f"{name}.{metric.k}" if metric.k else "ndcg"
    oracle = pytrec_eval.RelevanceEvaluator(by_user(grades.astype(int), ~np.isnan(tested)), {name})
    theirs = oracle.evaluate(by_user(scores, competes))
    expected = [theirs[str(user)][name.replace(".", "_")] for user in range(40)]
    assert judge(metric, scores, tested, known) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("metric", [m for m in METRICS if m.k in (5, None) and m != RMSE])
def test_ties_get_the_mean_over_all_their_orders(judge, metric):
    scores, tested = np.array([3, 3, 2, 1, 1, 1, 1, 0]), [5, 2, 1, 5, NAN, 3, 5, 5]
    orders = [
        scores + np.array([*first, 0, *second, 0]) / 10
        for first in itertools.permutations(range(2))
        for second in itertools.permutations(range(4))
    ]
    each = judge(metric, orders, [tested] * len(orders))
    assert judge(metric, [scores], [tested]) == pytest.approx([each.mean()], abs=1e-12)


def test_a_tie_that_runs_past_the_deepest_cut_is_counted_whole(judge):
    scores, tested = np.zeros((1, 500)), np.full((1, 500), NAN)
    scores[0, :20], tested[0, 499] = 1, 5
    assert judge(Metric("recall", "all", "top", 100), scores, tested) == pytest.approx([80 / 480])


def test_precision_divides_by_a_short_list_and_training_items_do_not_compete(judge):
    precision = Metric("precision", "all", "any", 100)
    values = judge(precision, [[9, 1, 2, 3]], [[NAN, 4, NAN, NAN]], [[5, NAN, NAN, NAN]])
    assert values == pytest.approx([1 / 3])


def test_users_with_nothing_relevant_are_skipped(judge, matrix_of):
    tested, recall = [[5, 1], [4, 4], [NAN, NAN]], Metric("recall", "all", "top", 5)
    values = judge(recall, np.ones((3, 2)), tested)
    assert values == pytest.approx([1, NAN, NAN], nan_ok=True)
    assert pool(recall, values, matrix_of(tested)) == 1


def test_rmse_pools_ratings_and_not_users(judge, matrix_of):
    tested = [[1, 1, 1], [3, NAN, NAN]]
    assert pool(RMSE, judge(RMSE, np.ones((2, 3)), tested), matrix_of(tested)) == pytest.approx(1)


def test_coverage_is_its_expectation_under_ties(matrix_of):
    known, tested = np.full((2, 2, 41), NAN)
    known[:, 40], tested[:, 0] = 3, 4

    def coverage(scores):
        return rank(lambda users: scores[users], matrix_of(known), matrix_of(tested)).coverage

    assert coverage(np.tile(np.arange(41.0), (2, 1))) == pytest.approx(10 / 41)
    assert coverage(np.zeros((2, 41))) == pytest.approx(40 * (1 - 0.75**2) / 41)


def test_scores_that_are_not_finite_are_refused(judge):
    with pytest.raises(FloatingPointError):
        judge(NDCG, [[NAN, 1]], [[5, 1]])
