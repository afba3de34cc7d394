"""The Gaussian models against their formulas, and the hybrid against its two rivals."""

import numpy as np
import pytest

from clicklens.reading import read_ratings
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.metrics import NDCG, TOP_PRECISION, per_user
from clicklens.recsys.models import ccd
from clicklens.recsys.models.base import StepsAside, Training
from clicklens.recsys.models.ease import Ease
from clicklens.recsys.models.pca import Pca
from clicklens.recsys.ranking import rank
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.training import Plan, train

EVERYBODY = np.arange(300)


@pytest.mark.parametrize("factors", [1, 3])
def test_ccd_sweeps_follow_their_formulas(split, recsys_settings, factors):
    descent = ccd.Descent(split.known, recsys_settings(f"ccd.factors={factors}").ccd, seed=0)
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


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(split, recsys_settings):
    model = Ease.fit(Training(split.known), recsys_settings("ease.penalty=300").ease).model
    stars = split.known.csr.toarray().astype(float)
    others = np.delete(stars, 17, axis=1)
    weights = np.linalg.solve(others.T @ others + 300 * np.eye(239), others.T @ stars[:, 17])
    warm = np.flatnonzero(split.known.per_user)
    assert model.scores(warm)[:, 17] == pytest.approx(others[warm] @ weights, abs=1e-4)


def test_ease_steps_aside_above_its_limit(split, recsys_settings):
    with pytest.raises(StepsAside, match=r"240 items.*max_items \(239\)"):
        Ease.fit(Training(split.known), recsys_settings("ease.max_items=239").ease)


def test_pca_is_the_truncated_svd(split, recsys_settings):
    model = Pca.fit(Training(split.known), recsys_settings("pca.factors=5").pca).model
    stars = split.known.csr.toarray()
    optimum = np.sum(np.linalg.svd(stars, compute_uv=False)[5:] ** 2)
    assert np.sum((stars - model.scores(EVERYBODY)) ** 2) == pytest.approx(optimum, rel=1e-3)


def test_hybrid_keeps_up_with_hpf_and_beats_ccd(shared_data, recsys_settings, make_context):
    rows = read_ratings(shared_data / "ml-100k", make_context().settings).rows
    split = RatingSplit.draw(Dataset.from_rows(rows, {}), recsys_settings().split, seed=0)
    plans = [Plan.of(name, recsys_settings()) for name in ("hybrid", "hpf", "ccd")]
    models = {plan.name: train(plan, split, seed=0)[0] for plan in plans}

    def mean(name, metric):
        model = models[name]
        return np.nanmean(per_user(metric, rank(model.scores, split.known, split.test), split.test))

    assert mean("hybrid", TOP_PRECISION) > 0.97 * mean("hpf", TOP_PRECISION)
    assert mean("hybrid", NDCG) > mean("ccd", NDCG)


def test_hybrid_lifts_as_many_unrated_items_as_it_is_told(split, recsys_settings):
    settings = recsys_settings("hybrid.shortlist=7", "hybrid.lift=50", "hybrid.tilt=1")
    model, record = train(Plan.of("hybrid", settings), split, seed=0)
    is_lifted = (model.scores(EVERYBODY) > 25) & (split.known.csr.toarray() == 0)
    assert set(is_lifted.sum(axis=1)) == {7}
    assert (record.settings["tilt"], record.settings["lift"]) == (1, 50)
