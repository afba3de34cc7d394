"""What a recommender must do to join the registry."""

from dataclasses import replace

import numpy as np
import pytest

from clicklens import threads
from clicklens.recsys import blocks
from clicklens.recsys.formulas import figure, measure
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.metrics import NDCG_AT_10, RMSE, metrics_for
from clicklens.recsys.models import MODELS, factorization
from clicklens.recsys.models.base import UnsuitableDataError
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.storage import load_model, save_model
from clicklens.store.artifacts import Recipe

SMALL = (
    *("hpf.factors=12", "bnpf.factors=30", "bnbp.factors=16", "bnbp.sweeps=40", "pca.factors=10"),
    *("bmf.sweeps=30", "hybrid.sweeps=20", "hybrid.factors=6", "ccd.factors=10", "ials.factors=16"),
)
EVERYBODY = np.arange(300)


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fit(name, fit_model):
    return lambda split: fit_model(name, split, *SMALL)[0]


@pytest.fixture(scope="module")
def model(fit, split):
    return fit(split)


def test_it_learns_what_it_is_built_for(name, model, split, scorer_of):
    if model.goal == "rmse":
        assert figure(model, split.test, RMSE) < 0.9 * split.test.held_out.stars.std()
        return
    ndcg = figure(model, split.test, NDCG_AT_10)
    chance = figure(scorer_of(np.zeros((300, 240))), split.test, NDCG_AT_10)
    assert ndcg == pytest.approx(chance, rel=0.3) if name == "random" else ndcg > 3 * chance


def test_a_new_user_gets_about_the_scores_of_a_known_one_who_rated_alike(name, model, split):
    for user in np.argsort(-split.known.per_user)[[0, 50, 100]]:
        row = split.known.csr[user]
        scores = model.scores_of_new_user(row.indices, row.data.astype(float))
        assert (
            np.corrcoef(scores, model.scores(np.array([user]))[0])[0, 1] > 0.85 or name == "random"
        )
    assert np.isfinite(model.rise_from(np.array([3]), np.array([5.0]))).all()


def test_leaving_out_the_long_tail_changes_no_figure(fit, dataset_of, scorer_of, monkeypatch):
    monkeypatch.setattr(factorization, "_PROBED_PER_PLACE", 2)
    random = np.random.default_rng(0)
    items = np.append(np.arange(1000), random.zipf(1.3, 3000) % 1000)
    users, items = np.unique([random.integers(400, size=4000), items], axis=1)
    data = dataset_of(users, items, random.integers(1, 6, len(users)))
    split = RatingSplit(data, random.choice([0, 2], len(users), p=[0.8, 0.2]))
    model, metrics = fit(split), metrics_for([10], is_implicit=True, is_listed=False)
    whole = scorer_of(model.scores(np.arange(len(data.users))))
    quick = np.nanmean(measure(model, split.test, metrics), axis=1)
    monkeypatch.setattr(blocks, "_NARROWED_FROM", np.inf)
    slow = np.nanmean(measure(whole, split.test, metrics), axis=1)
    assert quick == pytest.approx(slow, abs=1e-4)


def test_scores_do_not_depend_on_the_block_and_may_be_overwritten(model):
    together = model.scores(EVERYBODY)
    assert together.shape == (300, 240)
    model.scores(np.array([7, 3]))[:] = np.nan
    assert model.scores(np.array([7, 3])) == pytest.approx(together[[7, 3]], rel=1e-4, abs=1e-5)


def test_the_seed_decides_and_the_threads_do_not(fit, model, split, monkeypatch):
    monkeypatch.setattr(threads, "_limit", 1)
    assert np.array_equal(fit(split).scores(EVERYBODY), model.scores(EVERYBODY))


def test_it_is_the_same_once_stored(name, model, make_context):
    recipe = Recipe("recommender", 1, settings={"model": name})
    stored = make_context().artifacts.produce(recipe, lambda folder: save_model(model, folder))
    assert np.array_equal(load_model(name, stored).scores(EVERYBODY), model.scores(EVERYBODY))


def test_cold_users_share_a_useful_list_and_cold_items_a_finite_score(name, fit, split):
    ratings = split.dataset.matrix
    parts = np.where((ratings.users < 30) | (ratings.items < 2), SplitPart.TEST, split.parts)
    scores = fit(replace(split, parts=parts)).scores(EVERYBODY)
    assert np.isfinite(scores).all()
    if name != "random":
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
def test_degenerate_ratings_give_finite_scores(fit, dataset_of, users, items, ratings, parts):
    split = RatingSplit(dataset_of(users, items, ratings), np.array(parts))
    assert np.isfinite(fit(split).scores(np.arange(len(set(users))))).all()


def test_it_ranks_implicit_feedback_or_steps_aside(fit, model, split, dataset_of):
    ratings = split.dataset.matrix
    clicks = replace(
        split, dataset=dataset_of(ratings.users, ratings.items, ratings.stars, value="count")
    )
    if model.goal == "rmse":
        with pytest.raises(UnsuitableDataError, match="needs ratings"):
            fit(clicks)
    else:
        on_ratings = figure(model, clicks.test, NDCG_AT_10)
        assert figure(fit(clicks), clicks.test, NDCG_AT_10) > 0.8 * on_ratings
