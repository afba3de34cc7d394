"""A prior for each row's factors, from which cells it has rated: viewing is evidence of taste."""

from dataclasses import replace

import numpy as np

from clicklens.pca import fit_pca
from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix

TRAITS = 32
PRIOR_RATE = 0.02
_EPOCHS = 5  # a rough subspace serves as well as the exact one


def viewing_traits(ratings: RatingMatrix, seed: int) -> tuple[Floats, Floats]:
    """For users and for items: the principal components of their rated cells, and their number."""
    per_user, per_item = ratings.per_user.clip(min=1), ratings.per_item.clip(min=1)
    balanced = 1 / np.sqrt(per_user[ratings.users] * per_item[ratings.items]) ** 0.5
    cells = replace(ratings, stars=balanced).csr
    rank = min(TRAITS, *ratings.shape)
    pca = fit_pca(cells, rank, center=False, max_epochs=_EPOCHS, seed=seed)
    item_scores = pca.components.T * np.linalg.norm(pca.scores, axis=0)
    return _traits(pca.scores, per_user), _traits(item_scores, per_item)


def _traits(scores: Floats, counts: Integers) -> Floats:
    scores = scores / counts[:, None] ** 0.25
    logs = np.log(counts)
    unit = np.sqrt(np.mean(np.sum(scores**2, axis=1)))
    return np.column_stack([scores / unit, logs / (logs.std() or 1)])


class FactorPrior:
    """factor_k ~ Normal(level_k + traits · slopes_k, 1 / precision_k), with Gibbs steps for all.

    The slopes have a Gaussian prior, whose precision is drawn too. The traits are rotated to be
    uncorrelated, so that each slope can be drawn apart from the others.
    """

    def __init__(
        self, traits: Floats, is_warm: Mask, factors: int, random: np.random.Generator
    ) -> None:
        self._is_warm, self._random = is_warm, random
        centred = traits - traits[is_warm].mean(axis=0)
        eigenvalues, rotation = np.linalg.eigh(centred[is_warm].T @ centred[is_warm])
        self._traits = (centred @ rotation).astype(np.float32)
        self._warm_traits, self._eigenvalues = (
            self._traits[is_warm],
            eigenvalues.clip(min=0)[:, None],
        )
        self._slope_precisions = np.full(factors, 100.0)
        self.means = np.zeros((len(traits), factors), np.float32)
        self.precisions = np.full(factors, 10, np.float32)

    def draw(self, factors: Floats) -> None:
        warm, random = factors[self._is_warm], self._random
        posterior_precision = self._slope_precisions + self._eigenvalues * self.precisions
        evidence = self._warm_traits.T @ warm * self.precisions
        slopes = random.normal(evidence / posterior_precision, posterior_precision**-0.5)
        levels = random.normal(
            warm.sum(axis=0) / (len(warm) + 1), ((len(warm) + 1) * self.precisions) ** -0.5
        )
        self.means = self._traits @ slopes.astype(np.float32) + levels.astype(np.float32)
        self._slope_precisions = self._draw_precisions(slopes)
        scatter = warm - self.means[self._is_warm]
        self.precisions = self._draw_precisions(scatter).astype(np.float32)

    def _draw_precisions(self, deviations: Floats) -> Floats:
        """Of each column, under a weak Gamma prior."""
        squares = np.einsum("nk,nk->k", deviations, deviations)
        shape, rates = 1 + len(deviations) / 2, PRIOR_RATE + squares / 2
        return np.asarray(self._random.gamma(shape, 1 / rates))
