"""Beta-negative-binomial process factor analysis (Zhou, Hannah, Dunson and Carin 2012), by Gibbs.

    φ_k ~ Dirichlet(shape)    p_k ~ Beta(1/K, 1 − 1/K)    r_k ~ Gamma(1, 1)
    θ_uk ~ Gamma(r_k, scale p_k / (1 − p_k))              y_ui ~ Poisson(θ_u · φ_i)

The prior on p_k switches off the factors that the data do not need. Factors may swap labels
between sweeps, so predictions are averaged and not factors: the kept sweeps' factors stand side by
side in one wide factorization.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from numba import prange

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Curve, Fit, Training
from clicklens.recsys.models.factorization import predict
from clicklens.recsys.models.poisson import PoissonFactorization, padded
from clicklens.settings.recsys import BnbpSettings
from clicklens.threads import cores, kernel, parallel_kernel

ACTIVE_SHARE = 0.001
_STREAMS = 8
_TINY = 1e-18  # Gamma draws of a tiny shape underflow; this floor keeps their products normal


class Bnbp(PoissonFactorization):
    summary = "beta-negative-binomial process, which learns tastes by simulating users' choices"

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {
            "factors": Axis((6, 12, 25, 50, 100, 200, 400), 100 if ratings.is_large else 25),
            "shape": Axis((0.005, 0.02, 0.05, 0.2, 0.5, 1.5), 0.05),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: BnbpSettings) -> float:
        tokens, draws = float(ratings.counts.stars.sum()), settings.factors * sum(ratings.shape)
        return settings.sweeps * ((15 + 0.1 * settings.factors) * tokens + 30 * draws + 1e6)

    @classmethod
    def fit(cls, training: Training, settings: BnbpSettings) -> Fit[Self]:
        counts = training.ratings.counts
        sampler = Sampler(counts, settings, training.seed)
        spacing = max(1, settings.sweeps // 2 // settings.samples)
        kept = range(settings.sweeps, settings.sweeps // 2, -spacing)[: settings.samples]
        samples: list[tuple[Floats, Floats]] = []
        likelihoods: Curve = []
        for sweep in range(1, settings.sweeps + 1):
            sampler.sweep()
            if sweep in kept:
                samples.append(sampler.means())
            if (settings.sweeps - sweep) % spacing == 0:
                likelihoods.append((sweep, _log_likelihood(counts, sampler.theta, sampler.phi)))
            training.progress(sweep, settings.sweeps)
        users, items = (np.hstack(side) for side in zip(*samples, strict=True))
        users /= len(samples)
        return Fit(
            cls.of(training.ratings, users, items),
            curves={"training log-likelihood": likelihoods},
            facts={"effective factors": int((sampler.shares() >= ACTIVE_SHARE).sum())},
        )


class Sampler:
    """It starts with equal factors: a draw from the prior would switch most of them off."""

    def __init__(self, counts: RatingMatrix, settings: BnbpSettings, seed: int) -> None:
        (users, items), self.factors = counts.shape, settings.factors
        self._random, self._prior = np.random.default_rng(seed), settings.shape
        self._rows = counts.by_user
        repeats = counts.stars.astype(np.int64)
        self._first_token = np.append(0, np.cumsum(repeats))
        self._user_of, self._item_of = counts.users.repeat(repeats), counts.items.repeat(repeats)
        self._factor_of = np.empty(len(self._user_of), np.uint16)
        self._user_counts = np.zeros((users, self.factors), np.float32)
        self._item_counts = np.zeros((items, self.factors), np.float32)
        self.theta, self.phi = padded(users, self.factors), padded(items, self.factors)
        self.theta[:, : self.factors], self.phi[:, : self.factors] = 1, 1 / items
        self.r, self.p = np.ones(self.factors), np.full(self.factors, 0.5)

    def sweep(self) -> None:
        random, users, share = self._random, len(self.theta), 1 / self.factors
        self._split_counts()
        phi = self._gamma(self._prior + self._item_counts)
        self.phi[:, : self.factors] = np.maximum(phi / phi.sum(axis=0, dtype=float), _TINY)
        totals = self._user_counts.sum(axis=0, dtype=float)
        p = random.beta(share + totals, 1 - share + users * self.r)
        self.p = np.clip(p, _TINY, 1 - 1e-9)
        self.r = random.gamma(1 + self._tables(), 1 / (1 - users * np.log1p(-self.p)))
        theta = self._gamma(self.r.astype(np.float32) + self._user_counts) * self.p
        self.theta[:, : self.factors] = np.maximum(theta, _TINY)

    def means(self) -> tuple[Floats, Floats]:
        """θ and φ expected from the latest split of the counts: less noisy than their draws."""
        theta, phi = (self.r + self._user_counts) * self.p, self._prior + self._item_counts
        return np.maximum(theta, _TINY).astype(np.float32), phi / phi.sum(axis=0)

    def shares(self) -> Floats:
        """Each factor's share of the counts."""
        totals: Floats = self._user_counts.sum(axis=0, dtype=float)
        return totals / max(totals.sum(), 1)

    def _split_counts(self) -> None:
        """Assign each token to a factor. A count of n is n tokens."""
        uniforms = self._random.random(len(self._factor_of), np.float32)
        order = np.argsort(-self.theta[:, : self.factors], axis=1).astype(np.uint16)
        factors = self.theta, self.phi, order
        _assign(self._rows, self._first_token, *factors, uniforms, self._factor_of)
        _tally(self._user_of, self._factor_of, self._user_counts)
        _tally(self._item_of, self._factor_of, self._item_counts)

    def _tables(self) -> Integers:
        """Σ_u Σ_{n < n_uk} Bernoulli(r_k / (r_k + n)): one binomial for all users who reach n."""
        reaching = _count_beyond(self._user_counts, int(self._user_counts.max()))
        chance = self.r / (self.r + np.arange(len(reaching))[:, None])
        tables: Integers = self._random.binomial(reaching, chance).sum(axis=0)
        return tables

    def _gamma(self, shapes: Floats) -> Floats:
        """In a fixed number of streams, so that the draws do not depend on the threads."""
        streams, parts = self._random.spawn(_STREAMS), np.array_split(shapes, _STREAMS)
        with ThreadPoolExecutor(cores()) as pool:
            draws = pool.map(np.random.Generator.standard_gamma, streams, parts)
            return np.maximum(np.concatenate(list(draws), dtype=np.float32), _TINY)


def _log_likelihood(counts: RatingMatrix, theta: Floats, phi: Floats) -> float:
    """Of all cells, per rating, less the constant Σ log y!. Each φ_k sums to 1."""
    rated = counts.stars @ np.log(predict(counts, theta, phi))
    return float(rated - theta.sum(dtype=float)) / len(counts)


@parallel_kernel
def _assign(
    rows: Rows,
    first_token: Integers,
    theta: Floats,
    phi: Floats,
    order: Integers,
    uniforms: Floats,
    factor_of: Integers,
) -> None:
    """Draw each token's factor in proportion to θ_uk φ_ik.

    `order` lists each user's factors from the largest down, which keeps the search short.
    """
    starts, columns, _, blocks = rows
    for block in prange(len(blocks) - 1):
        for user in range(blocks[block], blocks[block + 1]):
            for cell in range(np.int64(starts[user]), np.int64(starts[user + 1])):
                item, total = columns[cell], np.float32(0)
                for column in range(theta.shape[1]):
                    total += theta[user, column] * phi[item, column]
                for token in range(first_token[cell], first_token[cell + 1]):
                    left, k = uniforms[token] * total, order[user, 0]
                    for place in range(order.shape[1]):
                        k = order[user, place]
                        left -= theta[user, k] * phi[item, k]
                        if left < 0:
                            break
                    factor_of[token] = k


@kernel
def _tally(row_of: Integers, factor_of: Integers, counts: Floats) -> None:
    counts[:] = 0
    for token in range(len(row_of)):
        counts[row_of[token], factor_of[token]] += 1


@kernel
def _count_beyond(counts: Floats, highest: int) -> Integers:
    """How many users have more than n counts of factor k, for each n and k."""
    beyond = np.zeros((highest + 1, counts.shape[1]), np.int64)
    for user in range(counts.shape[0]):
        for k in range(counts.shape[1]):
            if counts[user, k] > 0:
                beyond[int(counts[user, k]) - 1, k] += 1
    for n in range(highest - 1, -1, -1):
        for k in range(counts.shape[1]):
            beyond[n, k] += beyond[n + 1, k]
    return beyond
