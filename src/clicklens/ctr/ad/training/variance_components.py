"""Variance components, estimated by marginal likelihood.

To first order, the ads' click rates are Gaussian. Their covariance is the binomial noise plus a sum
of known matrices (kernels) times unknown variances: one for each feature group, and one for each
random effect. The variances that make the rates likeliest need no held-out jobs, and no grid. They
are found by Newton's method on their logarithms, with the average information for a Hessian.

A small board cannot fix twenty variances. So those of one family are drawn towards their own
geometric mean: without evidence, all feature groups share one penalty, as in a ridge regression.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from scipy.linalg import lapack

from clicklens.ctr.arrays import Floats, Ints, in_threads

_SPREAD_IN_FAMILY = 1.0  # prior deviation of a log variance about its family's mean
_SPREAD_OF_FAMILY = 3.0  # the same for that mean about the start, which only keeps it finite
_ROUNDING = 1e-3
_LONGEST_STEP, _SHORTEST_STEP, _MOST_STEPS = 1.5, 0.15, 10


@dataclass(frozen=True)
class GaussianBlock:
    """Ads that are taken together. Different blocks count as independent."""

    kernels: Floats
    """Components x ads x ads."""
    logits: Floats
    """Each ad's departure from the overall rate, on the scale of a logit."""
    noise: Floats

    def derivatives(self, variances: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's gradient and average information, by the log variances."""
        components, ads = self.kernels.shape[:2]
        flat = self.kernels.reshape(components, -1)
        # The constant stands for an unknown intercept.
        covariance = (variances.astype(np.float32) @ flat).reshape(ads, ads) + np.float64(1)
        # Kernels are rounded to float32, which must not outweigh the noise of a much-viewed ad.
        covariance[np.diag_indices_from(covariance)] += self.noise + _ROUNDING * variances.sum()
        precision = _inverse(covariance)
        weights = precision @ self.logits
        fitted = variances[:, None] * (self.kernels @ weights.astype(np.float32))
        traces = variances * (flat @ precision.astype(np.float32).ravel())
        return (fitted @ weights - traces) / 2, fitted @ precision @ fitted.T / 2


def likeliest_variances(blocks: Sequence[GaussianBlock], families: Ints, start: Floats) -> Floats:
    """One variance a component. `families` numbers the components that are expected to be alike."""
    is_related = families == families[:, None]
    prior = np.linalg.inv(
        _SPREAD_IN_FAMILY**2 * np.eye(len(start)) + _SPREAD_OF_FAMILY**2 * is_related
    )
    moved = np.zeros(len(start))
    for _ in range(_MOST_STEPS):
        parts = in_threads(methodcaller("derivatives", start * np.exp(moved)), blocks)
        gradient, information = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
        # A variance on its way to zero has less information than curvature.
        damping = np.diag(np.maximum(-gradient, 0) / 2)
        step = np.linalg.solve(information + damping + prior, gradient - prior @ moved)
        moved += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        if np.abs(step).max() < _SHORTEST_STEP:
            break
    # Rounded, so that the last digits of a machine's arithmetic do not reach the weights.
    return start * np.exp(moved.round(2))


def _inverse(matrix: Floats) -> Floats:
    factor, failure = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError("the covariance of the ads is not positive definite")
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse: Floats = np.add(lower, lower.T, order="C")
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse
