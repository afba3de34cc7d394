"""How long applications take to follow their clicks.

A recent click has not had its whole window. Counted as a failure, it would make the newest ads look
worst. So it counts only by the share of applications that have arrived at its age.
"""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.search.views import LoggedViews

_LEAST_SHARE = 1e-3


@dataclass(frozen=True)
class Delays:
    days: Ints
    last_day: int
    """The ordinals of the days whose clicks can have an application in the logs."""
    shares: Floats
    """Entry d is the share of the applications that come at most d days after their click."""

    @classmethod
    def learn(cls, clicks: LoggedViews, by_delay: Floats, last_day: int) -> "Delays":
        """`by_delay` counts the applications of these `clicks`, as `of_clicks` gives them.

        Each delay's rate is taken over the clicks that are old enough to have shown it.
        """
        by_age = np.bincount(last_day - clicks.views.day, clicks.shown, len(by_delay))
        rates = ratio(by_delay, by_age[::-1].cumsum()[::-1][: len(by_delay)])
        shares = np.maximum(rates.cumsum() / rates.sum(), _LEAST_SHARE)
        return cls(np.unique(clicks.views.day), last_day, np.minimum(shares, 1))

    def arrived(self, day: Ints) -> Floats:
        """For clicks of these days, the share of their applications that the logs hold by now."""
        return self.shares[np.clip(self.last_day - day, 0, len(self.shares) - 1)]
