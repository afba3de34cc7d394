"""What the variational Poisson models share: the sparse step, and when to stop.

Both split each count y among the factors in proportion to A_uk B_ik, the exponentials of the
expected log factors. With W = y / (A Bᵀ) on the rated cells, a user's expected counts are
A ∘ (W B) and an item's are B ∘ (Wᵀ A): one kernel with the roles swapped, and no array of
ratings x factors.
"""

from typing import Protocol, Self

import numpy as np
from numba import prange

from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Fit, Training
from clicklens.recsys.models.factorization import Factorization, average_if_cold, predict
from clicklens.threads import kernel, parallel_kernel

MIN_SWEEPS = 20  # the validation likelihood is flat, or dips, until the factors come apart
PATIENCE = 10
JITTER = 0.01  # breaks the symmetry of the factors at the start
_LANES = 32
_NEW_USER_STEPS = 30


class PoissonPosterior(Protocol):
    def sweep(self) -> None: ...

    def means(self) -> tuple[Floats, Floats]:
        """The users' and the items' factors, whose inner products are the Poisson rates."""
        ...


class PoissonFactorization(Factorization):
    family = "Poisson"

    @classmethod
    def of(cls, ratings: RatingMatrix, users: Floats, items: Floats) -> Self:
        """From factors of counts, scaled to predict stars. A cold item keeps its low prior."""
        filled = average_if_cold(users, ratings.per_user)
        return cls(filled / np.float32(ratings.counts_per_star), items.astype(np.float32))

    @classmethod
    def ascend(cls, posterior: PoissonPosterior, training: Training, sweeps: int) -> Fit[Self]:
        """Sweep until the likelihood on the validation ratings stops rising, and keep the best."""
        fold, best_sweep, best = training.validation, 0, None
        likelihoods: dict[int, float] = {}
        for sweep in range(1, sweeps + 1):
            posterior.sweep()
            training.progress(sweep, sweeps)
            if fold is None:
                continue
            means = posterior.means()
            likelihoods[sweep] = held_out_likelihood(fold.known, fold.held_out, *means)
            if sweep <= MIN_SWEEPS or likelihoods[sweep] > likelihoods[best_sweep]:
                best_sweep, best = sweep, means
            elif sweep - best_sweep >= PATIENCE:
                break
        model = cls.of(training.ratings, *(best or posterior.means()))
        curves = {"validation log-likelihood": list(likelihoods.items())}
        return Fit(model, {"sweeps": best_sweep}, curves) if best else Fit(model)

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        """By EM with the items fixed, from a prior of one star, split as the average user's are."""
        supply = self.item_factors.sum(axis=0, dtype=float)
        prior = self.user_factors.mean(axis=0, dtype=float) * supply
        prior /= prior.sum()
        rated, spending = self.item_factors[items] / supply, prior
        for _ in range(_NEW_USER_STEPS):
            spending = prior + spending * ((stars / (rated @ spending)) @ rated)
        scores: Floats = self.item_factors @ (spending / supply)
        return scores


def held_out_likelihood(
    known: RatingMatrix, held_out: RatingMatrix, users: Floats, items: Floats
) -> float:
    """The mean log-chance that a held-out star falls on its item, among the user's unrated ones.

    As a fit sharpens, rate moves to the known cells and every other rate shrinks. The plain
    Poisson likelihood of held-out counts takes that for overfitting, and stops while the ranking
    is still improving. Given the user's total, the shrinking cancels.
    """
    rates = np.maximum(predict(held_out, users, items), 1e-30)
    spent = np.bincount(known.users, predict(known, users, items), known.shape[0])
    unspent = users @ items.sum(axis=0, dtype=float) - spent
    chances = rates / np.maximum(unspent[held_out.users], rates)
    return float(held_out.stars @ np.log(chances) / (held_out.stars.sum() or 1))


def sweep_work(ratings: RatingMatrix, factors: int) -> float:
    """See `Recommender.work`."""
    return (4.5 + 0.3 * factors) * len(ratings) + (250 + 8 * factors) * sum(ratings.shape) + 3e5


def padded(rows: int, factors: int) -> Floats:
    """Zeros, widened to whole vector registers so that no loop ends in a slow remainder."""
    width = -(-factors // _LANES) * _LANES
    store = np.zeros(rows * width + 16, np.float32)
    start = -store.ctypes.data % 64 // 4  # and no load straddles two cache lines
    return store[start : start + rows * width].reshape(rows, width)


@parallel_kernel
def expect_counts(rows: Rows, own: Floats, other: Floats, expected: Floats) -> None:
    """Set `expected` to own ∘ (W other), where W = counts / (own otherᵀ) on the rated cells."""
    blocks = rows.blocks
    starts, columns, counts = rows.starts, rows.columns, rows.values
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            cells = slice(starts[row], starts[row + 1])
            _expect_row(columns[cells], counts[cells], own[row], other, expected[row])


@kernel
def _expect_row(
    columns: Integers, counts: Floats, own: Floats, other: Floats, expected: Floats
) -> None:
    """Four cells at a time: their sums and divisions overlap, and share the loads of `own`."""
    expected[:] = 0
    last, zero = len(columns) - 1, np.float32(0)
    for n in range(0, len(columns), 4):
        a, b = columns[n], columns[min(n + 1, last)]
        c, d = columns[min(n + 2, last)], columns[min(n + 3, last)]
        rate_a = rate_b = rate_c = rate_d = zero
        for k in range(len(own)):
            rate_a += own[k] * other[a, k]
            rate_b += own[k] * other[b, k]
            rate_c += own[k] * other[c, k]
            rate_d += own[k] * other[d, k]
        w_a = counts[n] / rate_a
        w_b = counts[n + 1] / rate_b if n + 1 <= last else zero
        w_c = counts[n + 2] / rate_c if n + 2 <= last else zero
        w_d = counts[n + 3] / rate_d if n + 3 <= last else zero
        for k in range(len(own)):
            expected[k] += (
                w_a * other[a, k] + w_b * other[b, k] + w_c * other[c, k] + w_d * other[d, k]
            )
    for k in range(len(own)):
        expected[k] *= own[k]


def exp_digamma(x: Floats) -> Floats:
    """exp ψ(x) to single precision: three steps of ψ(x) = ψ(x + 1) − 1/x, then a series."""
    y = x + 2.5
    t = 1 / (y * y)
    series = 1 + t * (1 / 24 - t * (37 / 5760 - t * (10313 / 2903040)))
    return y * series * np.exp(-1 / x - 1 / (x + 1) - 1 / (x + 2))
