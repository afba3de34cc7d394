"""Shortlisting: a rough merit picks the few ads that are then scored in full and put in order."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ranking.order import worth_of_click
from clicklens.settings import RankingSettings
from clicklens.threads import lazy_kernel

_SAMPLED_ONE_IN = 16
_BAR_STEP = 0.9
_MOST_BID = 1e20  # a higher one could make a rough merit infinite


def ways_to_lead(
    chances: list[Floats], bid: Floats, rules: RankingSettings, *, all_bid: bool
) -> list[Floats]:
    """The scores that can put an ad first in `in_order`: the goal's, and that among sponsored ads.

    `chances` holds the merit, then any conversion. `all_bid` says that every candidate has a bid.
    """
    merit, *conversion = chances
    worth = merit * worth_of_click(rules, conversion[0] if conversion else None)
    if not ((rules.use_bids or rules.sponsored_slots) and bid.any()):
        return [worth]
    paid = (
        merit * bid.clip(max=_MOST_BID).astype(np.float32) if rules.use_bids else worth * (bid > 0)
    )
    return [paid] if all_bid else [worth, paid]


def falling(values: Floats) -> Ints:
    """The places of the positive values, highest first. This is faster than a stable `argsort`."""
    keys = ~values.astype(np.float32).view(np.int32).astype(int) << 32 | np.arange(len(values))
    keys.sort()
    places: Ints = keys[: keys.searchsorted(-1 << 32)].astype(np.int32)
    return places


def highest(values: Floats, count: int) -> Ints:
    """The places of the `count` highest values, in rising order. The earliest place wins a tie."""
    if len(values) <= count:
        return np.arange(len(values))
    if len(sample := values[::_SAMPLED_ONE_IN]) > 2 * count:
        places: Ints = (values >= np.partition(sample, -count)[-count]).nonzero()[0]
        return places.take(_highest_of_all(values[places], count))
    return _highest_of_all(values, count)


def _highest_of_all(values: Floats, count: int) -> Ints:
    is_above = values > (least := np.partition(values, -count)[-count])
    is_above[(values == least).nonzero()[0][: count - np.count_nonzero(is_above)]] = True
    return np.flatnonzero(is_above)


@dataclass(frozen=True)
class Queues:
    """Each group's positive values, highest first. Group n is `starts[n]:starts[n + 1]`."""

    starts: Ints
    places: Ints
    values: Floats

    @classmethod
    def of(cls, places: Ints, values: Floats, group: Ints, groups: int) -> "Queues":
        """`places` must be `falling(values)`."""
        places = places[group[places].argsort(kind="stable")]
        starts = np.append(0, np.bincount(group[places], minlength=groups).cumsum())
        return cls(starts, places, values[places])

    def highest(self, factors: Floats, count: int) -> tuple[Ints, float]:
        """The places with the highest value x group's factor, and the best product not taken."""
        return _taken(self.starts, self.places, self.values, factors, count)


@lazy_kernel
def _taken(
    starts: Ints, places: Ints, values: Floats, factors: Floats, count: int
) -> tuple[Ints, float]:
    """Each round lowers the bar, and takes from the head of each queue what reaches it."""
    taken, size, best = np.empty(min(count, len(places)), np.int32), 0, 0.0
    heads, products = starts[:-1].copy(), np.full(len(factors), -1.0)
    for group, head in enumerate(heads):
        if head < starts[group + 1]:
            products[group] = values[head] * factors[group]
            best = max(best, products[group])
    while size < len(taken):
        bar, best = best * _BAR_STEP, 0.0
        for group in range(len(products)):
            while products[group] >= bar and size < len(taken):
                taken[size], size, head = places[heads[group]], size + 1, heads[group] + 1
                heads[group] = head
                products[group] = values[head] * factors[group] if head < starts[group + 1] else -1
            best = max(best, products[group])
    return taken[:size], best
