"""The Poisson kernels against their formulas, written plainly on dense arrays."""

import numpy as np
import pytest
import scipy.optimize
from scipy.special import digamma

from clicklens.recsys.models import bnbp, bnpf, hpf
from clicklens.recsys.models.base import Training
from clicklens.recsys.models.poisson import MIN_SWEEPS, PATIENCE, exp_digamma, held_out_likelihood

PRIORS = "hpf.shape=0.3", "bnpf.shape=0.3", "bnpf.concentration=1.1", "bnbp.shape=0.05"


def test_exp_digamma():
    x = np.geomspace(0.05, 1e6, 200, dtype=np.float32)
    assert exp_digamma(x) == pytest.approx(np.exp(digamma(x.astype(float))), rel=1e-5)


def test_an_hpf_half_step_follows_its_formulas(split, recsys_settings):
    posterior = hpf.HpfPosterior(
        split.known.counts, recsys_settings("hpf.factors=5", *PRIORS).hpf, seed=0
    )
    for _ in range(15):
        posterior.sweep()
    users, items = posterior.users, posterior.items
    a, b = (np.exp(digamma(side.shape)) / side.rate for side in (users, items))
    shape = 0.3 + a * ((split.known.csr.toarray() / (a @ b.T)) @ b)
    rate = ((0.3 + 5 * 0.3) / users.activity_rate)[:, None] + (items.shape / items.rate).sum(axis=0)
    users.update(items)
    assert users.shape == pytest.approx(shape, rel=1e-4)
    assert users.rate == pytest.approx(rate, rel=1e-4)
    assert users.activity_rate == pytest.approx(0.3 + (shape / rate).sum(axis=1), rel=1e-4)


@pytest.mark.parametrize("factors", [1, 12, 50])
def test_the_hpf_bound_never_falls(split, recsys_settings, factors):
    posterior = hpf.HpfPosterior(
        split.known.counts, recsys_settings(f"hpf.factors={factors}", *PRIORS).hpf, 0
    )
    bounds = []
    for _ in range(100):
        posterior.sweep()
        bounds.append(posterior.bound())
    assert np.diff(bounds).min() > -1e-7 * abs(bounds[-1])  # the rounding of single precision
    assert bounds[-1] > bounds[0]


@pytest.mark.parametrize(("name", "kind"), [("hpf", hpf.Hpf), ("bnpf", bnpf.Bnpf)])
def test_the_best_sweep_is_kept(split, recsys_settings, name, kind):
    settings = getattr(recsys_settings(f"{name}.sweeps=1000", f"{name}.factors=60", *PRIORS), name)
    trial = kind.fit(Training(split.train, split.validation), settings)
    curve, best = dict(trial.curves["validation log-likelihood"]), trial.chosen["sweeps"]
    assert best == max(range(MIN_SWEEPS, len(curve) + 1), key=curve.get) == len(curve) - PATIENCE
    again = kind.fit(Training(split.train), settings.model_copy(update=trial.chosen))
    assert np.array_equal(again.model.user_factors, trial.model.user_factors)


def test_a_bnpf_sweep_follows_its_formulas(split, recsys_settings):
    alpha, y = 1.1, split.known.csr.toarray().astype(float)
    posterior = bnpf.BnpfPosterior(
        split.known.counts, recsys_settings("bnpf.factors=4", *PRIORS).bnpf, seed=0
    )
    posterior.sweep()
    tau, budget, beta = (
        posterior.breaks.copy(),
        posterior.budget.copy(),
        posterior.item_means[:, :4].copy(),
    )

    def sticks():
        left = np.cumprod(np.column_stack([np.ones(300), 1 - tau]), axis=1)
        return tau * left[:, :-1], left

    pi, left = sticks()
    rate = 0.3 + budget @ pi
    w = pi[:, None, :] * np.exp(digamma(beta * rate)) / rate
    tail = left[:, -1] * np.exp(digamma(1) - digamma(1 + alpha) + digamma(0.3) - np.log(0.3))
    tail /= 1 - np.exp(digamma(alpha) - digamma(1 + alpha))
    z = y[..., None] * w / (w.sum(axis=2) + tail[:, None])[..., None]
    z_user, n, supply = z.sum(axis=1), y.sum(axis=1), beta.sum(axis=0)
    for k in range(4):
        worth = 240.0
        for later in range(3, k, -1):
            worth = tau[:, later] * supply[later] + (1 - tau[:, later]) * worth
        a = budget * sticks()[1][:, k] * (worth - supply[k])
        b = alpha - 1 + z_user[:, k] - a + n - z_user[:, : k + 1].sum(axis=1)
        tau[:, k] = (np.sqrt(b**2 + 4 * a * z_user[:, k]) - b) / (2 * a)
    pi, left = sticks()
    budget = (alpha + n) / (1 + pi @ supply + left[:, -1] * 240)

    posterior.sweep()
    assert posterior.breaks == pytest.approx(tau, rel=1e-3)
    assert posterior.budget == pytest.approx(budget, rel=1e-3)
    assert posterior.item_means[:, :4] == pytest.approx(
        (0.3 + z.sum(axis=0)) / (0.3 + budget @ pi), rel=1e-3
    )


@pytest.mark.parametrize("terms", [(3, 5, 2), (3, 5, -40), (0.1, 0.1, 50), (0, 1, 4), (2, 2, 0)])
def test_a_break_is_the_maximum(terms):
    def loss(t):
        return -np.dot(terms, [np.log(t), np.log1p(-t), t])

    best = scipy.optimize.minimize_scalar(loss, bounds=(0, 1), method="bounded")
    assert bnpf.best_break(*map(float, terms)) == pytest.approx(best.x, abs=1e-4)


def test_effective_factors_are_those_that_some_user_needs():
    assert bnpf.effective_factors(np.array([[96, 3, 1, 0], [0, 1, 49, 50.0]])) == 3


def test_the_sampler_splits_a_count_in_proportion(matrix_of, recsys_settings):
    sampler = bnbp.Sampler(
        matrix_of([[200_000]]), recsys_settings("bnbp.factors=3", *PRIORS).bnbp, seed=0
    )
    sampler.theta[0, :3], sampler.phi[0, :3] = [1, 6, 2], [5, 0.5, 1]
    sampler.sweep()
    assert sampler.shares() == pytest.approx([0.5, 0.3, 0.2], abs=0.005)


def test_the_sampler_recovers_planted_factors_and_switches_off_spare_ones(
    matrix_of, recsys_settings
):
    random = np.random.default_rng(0)
    planted = np.kron(np.eye(4), np.full(10, 0.1))
    counts = random.poisson(random.gamma(0.4, 25, (150, 4)) @ planted)
    ratings = matrix_of(np.where(counts > 0, counts, np.nan))
    sampler = bnbp.Sampler(ratings, recsys_settings("bnbp.factors=12", *PRIORS).bnbp, seed=0)
    for _ in range(500):
        sampler.sweep()
    largest = np.argsort(-sampler.shares())
    assert sampler.shares()[largest[4:]].max() < 0.01
    found = sampler.means()[1].T[largest[:4]]
    assert np.corrcoef(planted, found)[:4, 4:].max(axis=1).min() > 0.95


def test_the_held_out_likelihood_ignores_the_known_cells_and_the_level(matrix_of):
    known, held_out = matrix_of([[5, np.nan, np.nan]]), matrix_of([[np.nan, 4, np.nan]])
    for rates in ([2, 1, 3], [90, 0.1, 0.3]):
        likelihood = held_out_likelihood(known, held_out, np.ones((1, 1)), np.array([rates]).T)
        assert likelihood == pytest.approx(np.log(1 / 4), abs=1e-4)
