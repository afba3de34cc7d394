"""Choosing, by a rough merit, the few of many ads that get the whole model and the one order."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ranking.order import worth_of_click
from clicklens.settings import RankingSettings
from clicklens.threads import lazy_kernel

_SAMPLED_ONE_IN = 16
_STEP, _MOST = 0.9, 1e20  # with a higher bid, a rough merit could be infinite


def ways_to_lead(
    chances: list[Floats], bid: Floats, rules: RankingSettings, *, all_bid: bool
) -> list[Floats]:
    """The first ads of `in_order` are among the highest by one of these: all, or sponsored ads.

    `chances` are the merit and any conversion. `all_bid` is of all the candidates, not just these.
    """
    merit, *conversion = chances
    worth = merit * worth_of_click(rules, conversion[0] if conversion else None)
    if not ((rules.use_bids or rules.sponsored_slots) and bid.any()):
        return [worth]
    paid = merit * bid.clip(max=_MOST).astype(np.float32) if rules.use_bids else worth * (bid > 0)
    return [paid] if all_bid else [worth, paid]


def falling(values: Floats) -> Ints:
    """Where the positive values are, the highest first. It is faster than a stable `argsort`."""
    keys = ~values.astype(np.float32).view(np.int32).astype(int) << 32 | np.arange(len(values))
    keys.sort()
    return keys[: keys.searchsorted(-1 << 32)].astype(np.int32)


def highest(values: Floats, count: int) -> Ints:
    """Where the highest values are, in rising order. Of equal values, the earliest are taken."""
    if len(values) <= count:
        return np.arange(len(values))
    if len(sample := values[::_SAMPLED_ONE_IN]) > 2 * count:
        places: Ints = (values >= np.partition(sample, -count)[-count]).nonzero()[0]
        return places.take(_highest_of_all(values[places], count))
    return _highest_of_all(values, count)


def _highest_of_all(values: Floats, count: int) -> Ints:
    is_above = values > (least := np.partition(values, -count)[-count])
    is_above[(values == least).nonzero()[0][: count - np.count_nonzero(is_above)]] = True
    return is_above.nonzero()[0]


@dataclass(frozen=True)
class Queues:
    """Positive values by group, and the highest first. Group n is `starts[n]:starts[n + 1]`."""

    starts: Ints
    places: Ints
    values: Floats

    @classmethod
    def of(cls, places: Ints, values: Floats, group: Ints, groups: int) -> "Queues":
        """`places` are the `falling` ones of the values."""
        places = places[group[places].argsort(kind="stable")]
        starts = np.append(0, np.bincount(group[places], minlength=groups).cumsum())
        return cls(starts, places, values[places])

    def highest(self, factors: Floats, count: int) -> Ints:
        """Where the values x their groups' factors are highest, without reading the others."""
        return _taken(self.starts, self.places, self.values, factors, count)


@lazy_kernel
def _taken(starts: Ints, places: Ints, values: Floats, factors: Floats, count: int) -> Ints:
    """Each round lowers the bar, and takes from the head of each queue what reaches it."""
    taken, size, bar = np.empty(min(count, len(places)), np.int32), 0, np.inf
    heads, products = starts[:-1].copy(), np.full(len(factors), np.inf)
    while size < len(taken):
        best = 0.0
        for group, head in enumerate(heads):
            while products[group] >= bar and size < len(taken):
                if bar < np.inf:  # the first round only reads the heads
                    taken[size], size, head = places[head], size + 1, head + 1
                heads[group] = head
                products[group] = values[head] * factors[group] if head < starts[group + 1] else -1
            best = max(best, products[group])
        bar = best * _STEP
    return taken[:size]
