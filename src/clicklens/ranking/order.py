"""The one order. Whatever serves ads, or measures what an order wins, calls `in_order`.

1. The ads stand by the goal: their chance of a click, or of an application.
2. An ad with a positive bid is sponsored. The places that sponsored ads now hold are dealt again
   among them, by click chance x bid. The other ads keep their places.
3. Each of `sponsored_slots` gets the best sponsored ad that stands there or below it.

So a board where every ad bids gets chance x bid, and a board without bids gets the chance.
"""

from collections.abc import Sequence

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.settings import RankingSettings


def in_order(
    page: Ints,
    merits: Sequence[Floats],
    bids: Floats,
    rules: RankingSettings,
    conversion: Floats | None = None,
) -> Ints:
    """The rows, page by page and best first. Each row is one candidate for the page `page`.

    The first of `merits` is the click chance, or what stands in for it. Any others break its ties,
    and the remaining ties keep the order of the rows. `conversion` is the chance that a click leads
    to an application, if the model knows of applications.
    """
    is_sponsored = bids > 0
    rows = _sorted(page, [merit * worth_of_click(rules, conversion) for merit in merits])
    if rules.use_bids:
        paid = np.flatnonzero(is_sponsored)
        expected_revenues = [merit[paid] * bids[paid] for merit in merits]
        rows[is_sponsored[rows]] = paid[_sorted(page[paid], expected_revenues)]
    for slot in sorted(rules.sponsored_slots):
        rows = rows[_with_slot_filled(page[rows], is_sponsored[rows], slot)]
    return rows


def worth_of_click(rules: RankingSettings, conversion: Floats | None) -> Floats | float:
    """What a click on each ad counts towards the goal."""
    return 1.0 if conversion is None or rules.goal == "clicks" else conversion


def _sorted(page: Ints, keys: Sequence[Floats]) -> Ints:
    return np.lexsort((*(-key for key in reversed(keys)), page))


def _with_slot_filled(page: Ints, is_sponsored: Mask, slot: int) -> Ints:
    """The rows are in order. The ads that the sponsored one passes each move down one place."""
    position = 1.0 + np.arange(len(page)) - np.searchsorted(page, page)
    eligible = np.flatnonzero(is_sponsored & (position >= slot))
    best = eligible[np.unique(page[eligible], return_index=True)[1]]
    position[best] = slot - 0.5
    return np.lexsort((position, page))
