import itertools

import numpy as np
import pytest
import pytrec_eval

from clicklens.recsys import blocks
from clicklens.recsys.formulas import figure, measure
from clicklens.recsys.metrics import NDCG, RMSE, Metric, metrics_for
from clicklens.recsys.ranking import Fold, rank

NAN = np.nan
METRICS = metrics_for([5, 120], is_implicit=False, is_listed=True)
RANKING_METRICS = [metric for metric in METRICS if metric.name not in ("rmse", "popularity")]


@pytest.fixture
def exam_of(matrix_of):
    def make(tested, known=None, listed=None):
        known = np.full(np.shape(tested), NAN) if known is None else known
        return Fold(
            matrix_of(known), matrix_of(tested), None if listed is None else matrix_of(listed)
        )

    return make


@pytest.fixture
def judge(exam_of, scorer_of):
    return lambda metric, scores, *cells: measure(scorer_of(scores), exam_of(*cells), [metric])[0]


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


@pytest.mark.parametrize("metric", RANKING_METRICS, ids=lambda m: m.key)
def test_agrees_with_trec_eval(judge, metric, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(blocks, "_MIN_BLOCK", 16)
    random = np.random.default_rng(0)
    stars, part = random.integers(1, 6, (40, 600)).astype(float), random.random((40, 600))
    tested, known = np.where(part < 0.35, stars, NAN), np.where(part > 0.8, stars, NAN)
    scores = random.permuted(np.tile(np.arange(600.0), (40, 1)), axis=1) + 50.25 * np.sqrt(stars)
    listed = np.where((part > 0.35) & (part < 0.5), 1, NAN)
    competes = part < {"tested": 0.35, "listed": 0.5, "all": 0.8}[metric.candidates]
    if metric.name == "mrr":  # trec_eval has no cut-off for it, so the lists are cut beforehand
        competes &= np.argsort(np.argsort(-np.where(competes, scores, 0))) < metric.k
    grades = {"top": stars == 5, "any": stars > 0, None: 2**stars - 1}[metric.relevant]

    def by_user(values, keep):
        return {
            str(u): {str(i): values[u, i].item() for i in np.flatnonzero(keep[u])}
            for u in range(40)
        }

    names = {"precision": "P", "hit_rate": "success", "map": "map_cut", "ndcg": "ndcg_cut"}
    name = f"{names.get(metric.name, metric.name)}.{metric.k}" if metric.k else "ndcg"
    name = "recip_rank" if metric.name == "mrr" else name
    oracle = pytrec_eval.RelevanceEvaluator(by_user(grades.astype(int), ~np.isnan(tested)), {name})
    theirs = oracle.evaluate(by_user(scores, competes))
    expected = [theirs[str(user)][name.replace(".", "_")] for user in range(40)]
    assert judge(metric, scores, tested, known, listed) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("metric", [m for m in RANKING_METRICS if m.k != 120], ids=lambda m: m.key)
@pytest.mark.parametrize("tested", [[5, 2, 1, 5, NAN, 3, 5, 5], [NAN, NAN, NAN, 5, NAN, NAN, 5, 2]])
def test_ties_get_the_mean_over_all_their_orders(judge, metric, tested):
    scores, listed = np.array([3, 3, 2, 1, 1, 1, 1, 0]), np.where(np.isnan(tested), 1, NAN)
    orders = [
        scores + np.array([*first, 0, *second, 0]) / 10
        for first in itertools.permutations(range(2))
        for second in itertools.permutations(range(4))
    ]
    each = judge(metric, orders, [tested] * len(orders), None, [listed] * len(orders))
    tied = judge(metric, [scores], [tested], None, [listed])
    assert tied == pytest.approx([each.mean()], abs=1e-12)


def test_a_user_without_listed_candidates_is_skipped(judge):
    cells = [[5, NAN], [5, NAN]], None, [[NAN, 1], [NAN, NAN]]
    for metric in Metric("mrr", "listed", "any", 5), Metric("ndcg", "listed", k=5):
        assert np.isnan(judge(metric, [[1, 2], [1, 2]], *cells)).tolist() == [False, True]


def test_popularity_is_the_share_of_users_who_know_the_listed_items(judge):
    known = [[NAN, NAN, NAN, 1], [1, 1, NAN, 1], [1, NAN, NAN, NAN], [1, NAN, NAN, NAN]]
    tested = [[NAN, NAN, 5, NAN]] + [[NAN] * 4] * 3
    values = judge(Metric("popularity", "all", k=2), [[2, 1, 1, 9]] * 4, tested, known)
    assert values[0] == pytest.approx((3 / 4 + (1 / 4 + 0) / 2) / 2)


def test_a_tie_that_runs_past_the_deepest_cut_is_counted_whole(judge):
    scores, tested = np.zeros((1, 500)), np.full((1, 500), NAN)
    scores[0, :20], tested[0, 499] = 1, 5
    assert judge(Metric("recall", "all", "top", 100), scores, tested) == pytest.approx([80 / 480])


def test_precision_divides_by_a_short_list_and_training_items_do_not_compete(judge):
    precision = Metric("precision", "all", "any", 100)
    values = judge(precision, [[9, 1, 2, 3]], [[NAN, 4, NAN, NAN]], [[5, NAN, NAN, NAN]])
    assert values == pytest.approx([1 / 3])


def test_users_with_nothing_relevant_are_skipped(judge, exam_of, scorer_of):
    tested, recall = [[5, 1], [4, 4], [NAN, NAN]], Metric("recall", "all", "top", 5)
    values = judge(recall, np.ones((3, 2)), tested)
    assert values == pytest.approx([1, NAN, NAN], nan_ok=True)
    assert figure(scorer_of(np.ones((3, 2))), exam_of(tested), recall) == 1


def test_rmse_pools_ratings_and_not_users(exam_of, scorer_of):
    tested = [[1, 1, 1], [3, NAN, NAN]]
    assert figure(scorer_of(np.ones((2, 3))), exam_of(tested), RMSE) == pytest.approx(1)


def test_coverage_is_its_expectation_under_ties(exam_of, scorer_of):
    known, tested = np.full((2, 2, 41), NAN)
    known[:, 40], tested[:, 0] = 3, 4

    def coverage(scores):
        return rank(scorer_of(scores), exam_of(tested, known), 10, [10]).coverage

    assert coverage(np.tile(np.arange(41.0), (2, 1))) == pytest.approx(10 / 41)
    assert coverage(np.zeros((2, 41))) == pytest.approx(40 * (1 - 0.75**2) / 41)


def test_scores_that_are_not_finite_are_refused(judge):
    with pytest.raises(FloatingPointError):
        judge(NDCG, [[NAN, 1]], [[5, 1]])
