"""The loss of clicks on views that may not have been seen."""

import numpy as np
from numba import prange

from clicklens.ctr.arrays import Floats
from clicklens.optim.elementary import exp_and_expm1, log
from clicklens.optim.losses import Loss, LossTerms
from clicklens.threads import parallel_kernel

_WIDEST_LOGIT = 30.0


class SeenBinomial(Loss):
    """The binomial loss of the chance e p: e that the ad is seen, and p = logistic(z).

    It is not quite convex in z, so the curvature that it gives is the expected one.
    """

    def __init__(self, views: Floats, clicks: Floats, seen: Floats) -> None:
        super().__init__(views, clicks, None, min_clicks=0)
        self.seen = np.array(seen, float)

    def terms(self, logits: Floats) -> LossTerms:
        terms = np.empty((3, len(self)))
        _fill_terms(logits, self.views, self.clicks, self.seen, *terms)
        return LossTerms(*terms)


@parallel_kernel
def _fill_terms(
    logits: Floats,
    views: Floats,
    clicks: Floats,
    seen: Floats,
    values: Floats,
    slopes: Floats,
    curvatures: Floats,
) -> None:
    for i in prange(len(logits)):
        odds, _ = exp_and_expm1(-min(abs(logits[i]), _WIDEST_LOGIT))
        p = (1.0 if logits[i] >= 0 else odds) / (1 + odds)
        chance = seen[i] * p
        values[i] = -(views[i] - clicks[i]) * log(1 - chance) - clicks[i] * log(chance)
        scale, expected = (1 - p) / (1 - chance), views[i] * chance
        slopes[i], curvatures[i] = scale * (expected - clicks[i]), scale * expected * (1 - p)
