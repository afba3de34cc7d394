"""What a recommender must do to join the registry."""

from dataclasses import replace

import numpy as np
import pytest

from clicklens import threads
from clicklens.recsys.metrics import NDCG_AT_10, RMSE, per_user, pool
from clicklens.recsys.models import MODELS
from clicklens.recsys.ranking import rank
from clicklens.recsys.splits import RatingSplit, SplitPart
from clicklens.recsys.training import Plan, load_model, save_model, train
from clicklens.store.artifacts import Recipe

SMALL = ("hpf.factors=12", "bnpf.factors=30", "bnbp.factors=16", "bnbp.sweeps=40", "pca.factors=10")
EVERYBODY = np.arange(300)


@pytest.fixture(scope="module", params=MODELS)
def plan(request, recsys_settings):
    return Plan.of(request.param, recsys_settings(*SMALL))


@pytest.fixture(scope="module")
def model(plan, split):
    return train(plan, split, seed=0)[0]


def figure(metric, scorer, split):
    return pool(
        metric, per_user(metric, rank(scorer, split.known, split.test), split.test), split.test
    )


def test_it_learns_what_it_is_built_for(plan, model, split):
    if plan.goal == RMSE:
        assert figure(RMSE, model.scores, split) < 0.9 * split.test.stars.std()
        return
    ndcg = figure(NDCG_AT_10, model.scores, split)
    chance = figure(NDCG_AT_10, lambda users: np.zeros((len(users), 240)), split)
    assert ndcg == pytest.approx(chance, rel=0.3) if plan.name == "random" else ndcg > 3 * chance


def test_scores_do_not_depend_on_the_block_and_may_be_overwritten(model):
    together = model.scores(EVERYBODY)
    assert together.shape == (300, 240)
    model.scores(np.array([7, 3]))[:] = np.nan
    assert model.scores(np.array([7, 3])) == pytest.approx(together[[7, 3]], rel=1e-4, abs=1e-5)


def test_the_seed_decides_and_the_threads_do_not(plan, model, split, monkeypatch):
    monkeypatch.setattr(threads, "_limit", 1)
    assert np.array_equal(train(plan, split, seed=0)[0].scores(EVERYBODY), model.scores(EVERYBODY))


def test_it_is_the_same_once_stored(plan, model, make_context):
    recipe = Recipe("recommender", 1, settings=plan.describe())
    stored = make_context().artifacts.produce(recipe, lambda folder: save_model(model, folder))
    assert np.array_equal(load_model(plan.name, stored).scores(EVERYBODY), model.scores(EVERYBODY))


def test_cold_users_share_a_useful_list_and_cold_items_a_finite_score(plan, split):
    ratings = split.dataset.matrix
    parts = np.where((ratings.users < 30) | (ratings.items < 2), SplitPart.TEST, split.parts)
    scores = train(plan, replace(split, parts=parts), seed=0)[0].scores(EVERYBODY)
    assert np.isfinite(scores).all()
    if plan.name != "random":
        assert scores[0] == pytest.approx(scores[1], rel=1e-4, abs=1e-5)
        assert np.corrcoef(scores[0], scores[30:].mean(axis=0))[0, 1] > 0.8


@pytest.mark.parametrize(
    ("users", "items", "ratings", "parts"),
    [
        ("aa", "xy", [3, 5], [0, 2]),
        ("aaabbb", "xyzxyz", [1] * 6, [0, 1, 2, 0, 0, 2]),
        ("aaabbb", "xyzxyz", [1, 0, 0, 0, 0, 1], [0, 1, 2, 0, 0, 2]),
        ("aaabbb", "xyzxyz", [-3.2, 0, 9e6, 1, 2, 3], [0, 0, 0, 0, 1, 2]),
    ],
    ids=["one rating", "all alike", "a user of zeros", "wild scale"],
)
def test_degenerate_ratings_give_finite_scores(plan, dataset_of, users, items, ratings, parts):
    split = RatingSplit(dataset_of(users, items, ratings), np.array(parts))
    assert np.isfinite(train(plan, split, seed=0)[0].scores(np.arange(len(set(users))))).all()
