"""The clicks that another order would have won on the pages that were logged.

Each page's ads are dealt anew to the page's own positions. A click at position k whose ad moves to
k' counts e(k') / e(k), and the lift is the mean of these ratios, less 1. That is unbiased if the
chance of being seen depends on the position alone. It says nothing of ads that were not shown.

The lift is sensitive to the curve e, so its interval holds the curve's error as well as the pages'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.model.position_effects import PositionEffects
from clicklens.ctr.search.order import places
from clicklens.ctr.validation.estimates import ratio_of_sums
from clicklens.documents import Figures

LARGEST_RATIO = 20.0
"""One click counts for no more than this many, however far its ad would rise."""

_DRAWS = 4000


class Lift(Figures):
    """Further clicks, as a share of the logged ones, with a 95% interval."""

    value: float
    low: float
    high: float
    clipped: int
    """How many clicks would have counted for more than `LARGEST_RATIO`."""


class Replay(Figures):
    """What some days' pages say of the models' order. Without a `lift` there is a `reason`."""

    models: dict[date, str]
    """The version whose order each day's pages were put in."""
    pages: int
    """How many pages had ads at several positions."""
    lift: Lift | None = None
    """Of the order by the chance of a click."""
    with_bids: Lift | None = None
    """Of the order by chance x bid, where that is another order."""
    reason: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class MovedClicks:
    """For each click: its page, where its ad stood, and where it would have stood."""

    page: Ints
    logged: Ints
    moved: Ints
    weight: Floats
    """Above 1 where the pages are a sample."""

    @classmethod
    def by_scores(
        cls, page: Ints, position: Ints, is_clicked: Mask, scores: Floats, weight: float = 1.0
    ) -> "MovedClicks":
        """From a row for each ad on each page. Ads with equal scores keep their logged order."""
        rows = np.lexsort((position, page))
        page, position, is_clicked = page[rows], position[rows], is_clicked[rows]
        moved = position[np.searchsorted(page, page) + places(page, scores[rows])]
        weights = np.full(is_clicked.sum(), weight)
        return cls(page[is_clicked], position[is_clicked], moved[is_clicked], weights)

    @classmethod
    def concatenate(cls, parts: Sequence["MovedClicks"]) -> "MovedClicks":
        """Each part numbers its own pages."""
        firsts = np.cumsum([0, *(part.page.max(initial=-1) + 1 for part in parts[:-1])])
        return cls(
            np.concatenate([first + part.page for first, part in zip(firsts, parts, strict=True)]),
            np.concatenate([part.logged for part in parts]),
            np.concatenate([part.moved for part in parts]),
            np.concatenate([part.weight for part in parts]),
        )


def estimate_lift(
    clicks: MovedClicks, effects: PositionEffects, random: np.random.Generator
) -> Lift:
    """The clicks must lie on more than one page."""
    deepest = len(effects.log_seen)
    logged, moved = (np.minimum(each, deepest) - 1 for each in (clicks.logged, clicks.moved))
    gains = _gains(effects.log_seen, logged, moved)
    by_pages = ratio_of_sums(gains * clicks.weight, clicks.weight, clicks.page)

    moves = sparse.csr_array((clicks.weight / clicks.weight.sum(), (logged, moved))).tocoo()
    curves = effects.draw(_DRAWS, random)
    by_curve = np.array([_gains(curve, moves.row, moves.col) @ moves.data for curve in curves])
    draws = by_curve + by_pages.error * random.standard_t(by_pages.groups - 1, _DRAWS)
    low, high = np.quantile(draws.clip(min=-1), [0.025, 0.975])
    clipped = int((gains >= LARGEST_RATIO - 1).sum())
    return Lift(value=by_pages.value, low=low, high=high, clipped=clipped)


def _gains(log_seen: Floats, logged: Ints, moved: Ints) -> Floats:
    gains: Floats = np.minimum(np.exp(log_seen[moved] - log_seen[logged]), LARGEST_RATIO) - 1
    return gains
