"""The Gaussian models against their formulas, and the hybrid against its two rivals."""

import numpy as np
import pytest

from clicklens.recsys.formulas import figure
from clicklens.recsys.metrics import NDCG, RMSE, Metric
from clicklens.recsys.models import ccd, ease, ials
from clicklens.recsys.models.base import Training, UnsuitableDataError
from clicklens.recsys.models.ease import Ease
from clicklens.recsys.models.pca import Pca
from clicklens.recsys.splits import RatingSplit

EVERYBODY = np.arange(300)


@pytest.mark.parametrize("factors", [1, 3])
def test_ccd_sweeps_follow_their_formulas(split, recsys_settings, factors):
    descent = ccd.Descent(
        split.known, recsys_settings(f"ccd.factors={factors}", "ccd.penalty=0.07").ccd, seed=0
    )
    stars = split.known.csr.toarray().astype(float)
    rated, w, h = stars > 0, descent.users.astype(float), descent.items.astype(float)
    for _ in range(2):
        descent.sweep()
        for k in range(factors):
            residual = rated * (stars - w.T @ h + np.outer(w[k], h[k]))
            for _ in range(ccd.ALTERNATIONS):
                h[k] = w[k] @ residual / (0.07 * rated.sum(axis=0).clip(1) + w[k] ** 2 @ rated)
                w[k] = residual @ h[k] / (0.07 * rated.sum(axis=1).clip(1) + rated @ h[k] ** 2)
    assert descent.users.T @ descent.items == pytest.approx(w.T @ h, abs=2e-3)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(split, recsys_settings, monkeypatch):
    monkeypatch.setattr(ease, "_BAND", 70)
    model = Ease.fit(Training(split.known), recsys_settings("ease.penalty=300").ease).model
    stars = split.known.csr.toarray().astype(float)
    others = np.delete(stars, 17, axis=1)
    weights = np.linalg.solve(others.T @ others + 300 * np.eye(239), others.T @ stars[:, 17])
    warm = np.flatnonzero(split.known.per_user)
    assert model.scores(warm)[:, 17] == pytest.approx(others[warm] @ weights, abs=1e-4)


def test_ease_steps_aside_above_its_limit(split, recsys_settings):
    with pytest.raises(UnsuitableDataError, match=r"240 items.*max_items \(239\)"):
        Ease.fit(Training(split.known), recsys_settings("ease.max_items=239").ease)


def test_pca_is_the_truncated_svd(split, recsys_settings):
    model = Pca.fit(Training(split.known), recsys_settings("pca.factors=5").pca).model
    stars = split.known.csr.toarray()
    optimum = np.sum(np.linalg.svd(stars, compute_uv=False)[5:] ** 2)
    assert np.sum((stars - model.scores(EVERYBODY)) ** 2) == pytest.approx(optimum, rel=1e-3)


def test_ials_reaches_the_weighted_ridge_solution_of_each_row(split):
    ratings, random = split.known, np.random.default_rng(0)
    users, items = (random.normal(0, 0.3, (n, 6)).astype(np.float32) for n in ratings.shape)
    weights = 1 + 0.7 * ratings.csr.toarray()
    for _ in range(15):
        users, items = ials.refit(
            users, items, ratings.by_user, 0.7, ials.row_weights(ratings, 0.7)[0], 20
        )
    for user in (0, 17, 299):
        penalty = 20 * weights[user].sum() / weights.sum(axis=1).mean()
        curvature = (items.T * weights[user]) @ items + penalty * np.eye(6)
        exact = np.linalg.solve(curvature, (weights[user] * (weights[user] > 1)) @ items)
        assert users[user] == pytest.approx(exact, abs=1e-4)


def test_itemknn_follows_its_formula(split, fit_model):
    settings = "itemknn.neighbours=12", "itemknn.asymmetry=0.3", "itemknn.shrinkage=4"
    model, stars = (
        fit_model("itemknn", split, *settings)[0],
        split.known.csr.toarray().astype(float),
    )
    columns = stars / np.sqrt(np.mean(split.known.stars**2))
    squares, item = np.sum(columns**2, axis=0), split.known.per_item.argmax()
    similar = columns.T @ columns[:, item] / (squares**0.7 * squares[item] ** 0.3 + 4)
    similar[item] = 0
    similar[np.argsort(-similar)[12:]] = 0
    assert model.scores(EVERYBODY)[:, item] == pytest.approx(stars @ similar, abs=1e-4)


def test_rp3beta_is_a_walk_of_three_steps(split, fit_model):
    settings = "rp3beta.neighbours=239", "rp3beta.alpha=0.7", "rp3beta.beta=0.4"
    stars = split.known.csr.toarray().astype(float)
    rated, popularity = stars > 0, np.maximum(split.known.per_item, 1)
    to_user = (rated.T / popularity[:, None]) ** 0.7
    to_item = (rated / np.maximum(split.known.per_user, 1)[:, None]) ** 0.7
    weights = to_user @ to_item / popularity**0.4
    np.fill_diagonal(weights, 0)
    weights /= weights.max()
    model = fit_model("rp3beta", split, *settings)[0]
    np.testing.assert_allclose(model.scores(EVERYBODY), stars @ weights, rtol=1e-4, atol=1e-9)

    few = fit_model("rp3beta", split, "rp3beta.neighbours=5", *settings[1:])[0]
    kept = np.sort(few.similarities.toarray())[:, -6:]
    assert not kept[:, 0].any()
    assert kept[:, 1:] == pytest.approx(np.sort(weights)[:, -5:], rel=1e-4)


def test_bmf_comes_near_the_noise_of_planted_ratings(dataset_of, fit_model):
    random = np.random.default_rng(0)
    biases = random.normal(0, 0.5, (200, 1)) + random.normal(0, 0.5, 150)
    truth = 5 + biases + random.normal(0, 0.6, (200, 3)) @ random.normal(0, 0.6, (3, 150))
    users, items = np.nonzero(random.random(truth.shape) < 0.5)
    data = dataset_of(users, items, random.normal(truth[users, items], 0.4).clip(0, 10))
    split = RatingSplit(data, random.choice([0, 2], len(users), p=[0.8, 0.2]))
    assert 0.39 < figure(fit_model("bmf", split)[0], split.test, RMSE) < 0.44


def test_the_watch_weight_trades_ordering_for_finding(split, fit_model):
    light, heavy = (
        fit_model("hybrid", split, "hybrid.sweeps=30", f"hybrid.watch_weight={weight}")[0]
        for weight in (0.05, 3)
    )
    finding = Metric("precision", "all", "top", 10)
    assert figure(heavy, split.test, finding) > figure(light, split.test, finding)
    assert figure(heavy, split.test, NDCG) < figure(light, split.test, NDCG)


def test_the_hybrid_does_without_ease(split, fit_model):
    model = fit_model("hybrid", split, "hybrid.sweeps=10", "ease.max_items=5")[0]
    assert model.ease is None
    assert np.isfinite(model.scores(EVERYBODY)).all()
