"""The three losses: cross-entropy, binomial, and binomial given a least number of clicks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clicklens.optim import binomial
from clicklens.optim.arrays import Floats, vector


class LossTerms(NamedTuple):
    """Each row's weighted loss, and its first two derivatives by the row's logit."""

    values: Floats
    slopes: Floats
    curvatures: Floats


class Loss:
    """The negative log-likelihood of clicks among views, less the binomial coefficient.

    A weight multiplies its row's whole loss. Views and clicks need not be whole numbers.
    """

    def __init__(
        self, views: ArrayLike, clicks: ArrayLike, weights: ArrayLike | None, min_clicks: int
    ) -> None:
        if min_clicks < 0 or min_clicks != int(min_clicks):
            raise ValueError(f"min_clicks must be a whole number, 0 or more, but is {min_clicks}")
        self.min_clicks = int(min_clicks)
        self.clicks = vector("clicks", clicks, low=min_clicks)
        self.views = vector("views", views, len(self), low=0)
        self.weights = vector("weights", 1 if weights is None else weights, len(self), low=0)
        if (is_excess := self.clicks > self.views).any():
            raise ValueError(f"row {is_excess.argmax()} has more clicks than views")
        self._log_choices = binomial.log_choices(self.views, self.min_clicks)

    def __len__(self) -> int:
        return len(self.clicks)

    def values(self, logits: ArrayLike) -> Floats:
        """Each row's loss, times its weight."""
        return self.terms(vector("logits", logits, len(self))).values

    def terms(self, logits: Floats) -> LossTerms:
        """The loss and its derivatives, for the solver: `logits` is not checked."""
        terms = np.empty((3, len(self)))
        binomial.fill_terms(
            logits, self.views, self.clicks, self.weights, self.min_clicks, self._log_choices, terms
        )
        return LossTerms(*terms)


class CrossEntropy(Loss):
    """softplus(z) − y z, for a rate y in [0, 1]: every row counts as one view."""

    def __init__(self, y: ArrayLike, weights: ArrayLike | None = None) -> None:
        super().__init__(1, vector("y", y, low=0, high=1), weights, min_clicks=0)


class Binomial(Loss):
    """views × softplus(z) − clicks × z."""

    def __init__(
        self, views: ArrayLike, clicks: ArrayLike, weights: ArrayLike | None = None
    ) -> None:
        super().__init__(views, clicks, weights, min_clicks=0)


class TruncatedBinomial(Loss):
    """The binomial loss plus log P(at least `min_clicks` clicks), for rows chosen by that rule."""

    def __init__(
        self,
        views: ArrayLike,
        clicks: ArrayLike,
        weights: ArrayLike | None = None,
        min_clicks: int = 1,
    ) -> None:
        super().__init__(views, clicks, weights, min_clicks)


def truncated_rate(logits: ArrayLike, views: ArrayLike, min_clicks: int = 1) -> Floats:
    """The expected clicks per view of rows known to have at least `min_clicks` clicks."""
    views = vector("views", views, low=min_clicks)
    if min_clicks == 0:
        views = np.ones(len(views))
    # The slope of the loss is the expected clicks less the observed ones.
    loss = TruncatedBinomial(views, np.full(len(views), min_clicks), min_clicks=min_clicks)
    slopes = loss.terms(vector("logits", logits, len(views))).slopes
    return np.clip((slopes + min_clicks) / views, 0.0, 1.0)
