"""A forecast: the clicks that the model's order would have won on pages in the engine's order.

Each page's ads are dealt anew to the page's own positions. A click at position k whose ad moves to
k' counts as often as the ad is likelier to be seen there: by the position curve, and by the ads
that would stand above it. The lift is the mean of these ratios, less 1: over all clicks, or over
those that led to an application. It says nothing of ads that were not shown.

The interval holds the errors of the pages, of the position curve and of the users' stopping.
"""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.record import DEEPEST_POSITION
from clicklens.ctr.estimates import ratio_of_sums
from clicklens.ctr.position.effects import PositionEffects
from clicklens.documents import Figures
from clicklens.evidence.lift import Goal, Lift
from clicklens.evidence.pages import Pages
from clicklens.evidence.stopping import Stopping

LARGEST_RATIO = 20.0
"""One click counts for no more than this many, however far its ad would rise."""

LEAST_CLICKED_PAGES = 30

_DRAWS, _WAYS = 4000, 20


class Replay(Figures):
    """What some days' pages say of the served order. Without `clicks` there is a `reason`."""

    models: dict[date, str]
    """The version whose order each day's pages were put in."""
    pages: int
    """How many pages had ads at several positions, and were not in a model's order."""
    clicks: Lift | None = None
    applications: Lift | None = None
    revenue: Lift | None = None
    goal: Goal = "clicks"
    reason: str | None = None
    notes: tuple[str, ...] = ()
    is_model_served: bool = False
    """Whether there is no figure because the model ordered all the pages."""


@dataclass(frozen=True)
class Forecast:
    clicks: Lift
    revenue: Lift | None
    """None if too few pages have a click on an ad that bids."""
    applications: Lift | None
    """None if too few pages have an application."""
    stop: float
    least_stop: float
    """The chance that a user leaves after a click, and the least that it may well be."""
    clipped: int
    """How many clicks would have counted for more than `LARGEST_RATIO`."""


def forecast(
    pages: Pages, effects: PositionEffects, spreads: Floats, random: np.random.Generator
) -> Forecast:
    """The clicks must lie on more than one page. `Stopping.learn` explains `spreads`."""
    position, moved = (np.minimum(one, DEEPEST_POSITION) for one in (pages.position, pages.moved))
    known = np.minimum(np.arange(position.max()), len(effects.log_seen) - 1)
    log_seen, curves = effects.log_seen[known], effects.draw(_DRAWS, random)[:, known]
    pages = replace(pages, position=position, moved=moved)
    stopping, clicks = (
        Stopping.learn(pages, np.exp(log_seen), curves.std(axis=0), spreads),
        pages.take(pages.is_clicked),
    )
    logged, moved = clicks.position - 1, clicks.moved - 1
    by_position = _ratios(log_seen[moved] - log_seen[logged])
    ways = np.append(stopping.likeliest, stopping.draw(_WAYS, random))
    factors, *other_factors = stopping.factors(pages, ways)

    def lift_in(worth: Floats) -> Lift:
        shares = worth / worth.sum()
        by_pages = ratio_of_sums((by_position * factors - 1) * worth, worth, clicks.page)
        moves = sparse.csr_array((shares * factors, (logged, moved))).tocoo()
        by_curve = np.array(
            [_ratios(curve[moves.col] - curve[moves.row]) @ moves.data for curve in curves]
        )
        by_stopping = (other_factors - factors) @ (by_position * shares)
        errors = (
            by_curve
            - by_curve.mean()
            + np.sqrt(np.mean(by_stopping**2)) * random.standard_normal(_DRAWS)
            + by_pages.error * random.standard_t(by_pages.groups - 1, _DRAWS)
        )
        low, high = np.quantile(by_pages.value + errors, [0.025, 0.975]).clip(min=-1)
        return Lift(lift=by_pages.value, low=low, high=high)

    def lift_if_enough(worth: Floats) -> Lift | None:
        is_enough = len(np.unique(clicks.page[worth > 0])) >= LEAST_CLICKED_PAGES
        return lift_in(clicks.weight * worth) if is_enough else None

    return Forecast(
        lift_in(clicks.weight),
        lift_if_enough(clicks.bid),
        lift_if_enough(1.0 * clicks.is_applied),
        stopping.stop,
        stopping.least_stop,
        int((by_position >= LARGEST_RATIO).sum()),
    )


def _ratios(log_ratios: Floats) -> Floats:
    ratios: Floats = np.minimum(np.exp(log_ratios), LARGEST_RATIO)
    return ratios
