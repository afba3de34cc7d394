"""The loss of clicks on views that may not have been seen."""

import numpy as np
from scipy.special import expit

from clicklens.ctr.arrays import Floats
from clicklens.optim.losses import Loss, LossTerms

_WIDEST_LOGIT = 30.0


class SeenBinomial(Loss):
    """The binomial loss of the chance e p: e that the ad is seen, and p = logistic(z).

    It is not quite convex in z, so the curvature that it gives is the expected one.
    """

    def __init__(self, views: Floats, clicks: Floats, seen: Floats) -> None:
        super().__init__(views, clicks, None, min_clicks=0)
        self.seen = seen
        self._clicked = np.flatnonzero(self.clicks)
        self._unclicked = self.views - self.clicks

    def terms(self, logits: Floats) -> LossTerms:
        p = expit(logits.clip(-_WIDEST_LOGIT, _WIDEST_LOGIT))
        chance, rows = self.seen * p, self._clicked
        values = -self._unclicked * np.log1p(-chance)
        values[rows] -= self.clicks[rows] * np.log(chance[rows])
        scale, expected = (1 - p) / (1 - chance), self.views * chance
        return LossTerms(values, scale * (expected - self.clicks), scale * expected * (1 - p))
