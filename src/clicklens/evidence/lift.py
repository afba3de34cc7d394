"""The one figure that both an experiment and a replay give."""

from typing import Literal

from clicklens.documents import Figures

Goal = Literal["clicks", "applications"]


class Lift(Figures):
    """How much more an order wins, as a fraction (0.12 is 12% more), with a 95% interval."""

    lift: float
    low: float
    high: float

    @property
    def side(self) -> int:
        """1 for a clear gain, -1 for a clear loss, and 0 if the interval holds zero."""
        return int(self.low > 0) - int(self.high < 0)

    @property
    def percent_format(self) -> str:
        """With a decimal only where the interval is narrow, or ends near zero."""
        is_coarse = min(self.high - self.low, 4 * abs(self.low), 4 * abs(self.high)) >= 0.02
        return ".0%" if is_coarse else ".1%"


def goal_first(goal: Goal, clicks: Lift, applications: Lift | None) -> dict[str, Lift]:
    """The outcomes that have a figure, by name."""
    lifts = {"clicks": clicks} | ({"applications": applications} if applications else {})
    return dict(sorted(lifts.items(), key=lambda pair: pair[0] != goal))
