"""Expected ratings, from a Gaussian factorization that knows what each user chose to watch.

    rating_ui ~ Normal(b_u + c_i + w_u · h_i, σ²)      w_uk ~ Normal(a_k · x_u, τ_k²)

x_u describes the user's viewing, whatever the ratings were; items and biases have such priors
too. So someone who watches only horror starts from the taste of others who do, and needs fewer
ratings of their own. The posterior is mean-field, updated one factor at a time as in CCD++. The
priors and σ are fitted along with it, so there is no penalty to tune.
"""

from dataclasses import replace

import numpy as np

from clicklens.recsys.matrix import Floats, RatingMatrix
from clicklens.recsys.models.base import Factorization, average_if_cold, predict
from clicklens.recsys.models.residual import Residual, ResidualRows

ALTERNATIONS = 2
RIDGE = 10.0
_MIN_VARIANCE = 1e-4


class Taste:
    """The posterior, for ratings of mean 0 and variance 1. The first two factors are the biases."""

    def __init__(
        self, ratings: RatingMatrix, watch: Factorization, factors: int, seed: int
    ) -> None:
        self._ratings, self._residual = ratings, Residual(ratings)
        self._is_rated = replace(ratings, stars=np.ones(len(ratings))).csr
        user_traits = _traits(watch.user_factors, watch.item_factors, self._residual.by_user)
        item_traits = _traits(watch.item_factors, watch.user_factors, self._residual.by_item)
        self.users = Beliefs(self._residual.by_user, user_traits, factors + 2, constant=0)
        self.items = Beliefs(self._residual.by_item, item_traits, factors + 2, constant=1)
        self.users.mean[2:] = np.random.default_rng(seed).normal(0, 0.3, self.users.mean[2:].shape)
        self.noise = 0.7

    def sweep(self) -> None:
        users, items = self.users, self.items
        user_doubt = (self._is_rated @ items.variance.T).T
        item_doubt = (self._is_rated.T @ users.variance.T).T
        for k, (w, h) in enumerate(zip(users.mean, items.mean, strict=True)):
            self._residual.release(w, h)
            for _ in range(ALTERNATIONS):
                items.update(k, w, item_doubt[k], self.noise)
                users.update(k, h, user_doubt[k], self.noise)
        users.learn_prior()
        items.learn_prior()
        misses = predict(self._ratings, *self.factors()) - self._ratings.stars
        doubt = np.sum(user_doubt * (users.mean**2 + users.variance)) + np.sum(
            item_doubt * items.mean**2
        )
        self.noise = max(float(np.sum(misses**2) + doubt) / len(misses), _MIN_VARIANCE)

    def factors(self) -> tuple[Floats, Floats]:
        return self.users.mean.T.copy(), self.items.mean.T.copy()


def _traits(own: Floats, other: Floats, side: ResidualRows) -> Floats:
    """How a row's viewing divides among the Poisson factors, and how much of it there is."""
    viewing = own * other.sum(axis=0)
    shares = viewing / viewing.sum(axis=1, keepdims=True)
    traits = np.column_stack([np.sqrt(shares), np.log1p(side.rows.lengths)])
    return average_if_cold(traits, side.rows.lengths)


class Beliefs:
    """The means and variances of one side's factors, one factor to a row, and their prior."""

    def __init__(self, residual: ResidualRows, traits: Floats, factors: int, constant: int) -> None:
        self.residual, self.constant = residual, constant
        self._is_warm = residual.rows.lengths > 0
        self.mean, self.variance, self._prior_mean = np.zeros((3, factors, len(traits)), np.float32)
        self.mean[constant] = 1
        self._prior_variance = np.full(factors, 0.1, np.float32)
        warm = traits[self._is_warm]
        scaled = (traits - warm.mean(axis=0)) / (warm.std(axis=0) + 1e-3)
        self._design = np.insert(scaled, 0, 1, axis=1).astype(np.float32)
        design = self._design[self._is_warm].astype(float)
        gram = design.T @ design + RIDGE * np.eye(design.shape[1])
        self._regress = np.linalg.solve(gram, design.T).T.astype(np.float32)

    def update(self, k: int, other: Floats, doubt: Floats, noise: float) -> None:
        """`doubt` is the other side's variance of this factor, summed over each row's cells."""
        if k == self.constant:
            return
        correlation, energy = self.residual.project(other)
        self.variance[k] = 1 / (1 / self._prior_variance[k] + (energy + doubt) / noise)
        pull = self._prior_mean[k] / self._prior_variance[k]
        self.mean[k] = self.variance[k] * (pull + correlation / noise)

    def learn_prior(self) -> None:
        self._prior_mean = (self.mean[:, self._is_warm] @ self._regress) @ self._design.T
        scatter = ((self.mean - self._prior_mean) ** 2 + self.variance)[:, self._is_warm]
        self._prior_variance = np.maximum(scatter.mean(axis=1), _MIN_VARIANCE)
