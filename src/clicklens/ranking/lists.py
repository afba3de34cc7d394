"""Jobs you may like: the open ads for one user, who has typed no query.

    merit = demand x click chance

The search model gives the chance that the user clicks an ad which a search has found, and
demand.py says how much the user searches for such ads. Three ever costlier passes narrow the ads:

1. All open ads, by their average chance, and the user's interest in the nearest sampled view.
2. The best `_WIDE`, by their average chance and the user's interest in the ad itself.
3. The best `_NARROW`, by the whole model. `in_order` orders those that are no near-copies.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ctr.search.users.interests import interest
from clicklens.ctr.search.users.pasts import PASSED, Pasts
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.near_copies import AdKeys, repeats_earlier_ad, variety
from clicklens.ranking.order import in_order, worth_of_click
from clicklens.ranking.search import Ranking, Search
from clicklens.settings import RankingSettings

_WIDE, _NARROW = 4_000, 500
"""For a list of up to ten. A longer list takes more."""
_SAMPLED_ONE_IN, _NONE = 16, np.zeros(0)


@dataclass(frozen=True)
class OpenAds:
    """Every open ad, by its place in the `selections`. Many users' lists can share one."""

    index: AdIndex
    rules: RankingSettings
    selections: list[Selection]
    """Each has the places that follow those of the one before."""

    @classmethod
    def of(cls, index: AdIndex, given: RatedAds | None, rules: RankingSettings) -> "OpenAds":
        return cls(index, rules, index.open_ads(given))

    def list_for(self, search: Search, applied: Ints) -> "JobList":
        """`applied` holds keys of `AdKeys.identities`. With too few ads left, it looks further."""
        assert search.top
        scale = max(search.top / 10, 1)
        while True:
            narrow = round(_NARROW * scale)
            found = self._shortlist(search.past, applied, round(_WIDE * scale), narrow)
            listed = JobList(self.index, search, self.rules, found)
            if len(listed) == search.top or narrow >= len(self._worth):
                return listed
            scale *= 4

    def _shortlist(self, past: Pasts | None, applied: Ints, wide: int, narrow: int) -> "Shortlist":
        rough, traffic = self._worth, self.index.require_traffic()
        if past:
            rough = rough * self._interest(traffic.sample, traffic.usual, past).take(self._nearest)
        places = self._best(rough, slice(None), wide)
        ads = self._at(places)
        is_new = ~np.isin(ads.keys.identities, applied).any(axis=0) & ~ads.were_clicked(past)
        liking = self._interest(
            ads.topics, ads.gather(lambda one: self.index.listings(one).usual), past
        )
        kept = np.flatnonzero(is_new)
        kept = kept[self._best((self._worth[places] * liking)[kept], places[kept], narrow)]
        return self._at(places[kept], liking[kept])

    def _interest(self, topics: Ints, usual: Floats, past: Pasts | None) -> Floats:
        model = self.index.search_model
        if not (past and model and model.users):
            return np.ones(len(topics), np.float32)
        return interest(topics, usual, past, model.users.interest_prior)

    def _best(self, merits: Floats, places: Ints | slice, count: int) -> Ints:
        """Where the highest merits are, and the highest merits x bids, in rising order."""
        best = _highest(merits, count)
        if self._bid is None:
            return best
        revenues = merits * self._bid[places]
        paid = _highest(revenues, count)
        return np.union1d(best, paid[revenues[paid] > 0])

    def _at(self, places: Ints, liking: Floats = _NONE) -> "Shortlist":
        selections, start = [], 0
        for one in self.selections:
            own = np.arange(*places.searchsorted([start, start + len(one.rows)]))
            selections.append(Selection(one.ads, one.rows[places[own] - start], own))
            start += len(one.rows)
        return Shortlist(self.index, selections, liking)

    @cached_property
    def _worth(self) -> Floats:
        """Towards the goal, for an average user."""

        def of(ads: RatedAds) -> Floats:
            chance, conversion = ads.adjusted_ctr, None
            if isinstance(ads.searchable, PreparedAds) and self.index.search_model:
                first, *others = self.index.search_model.rates(ads.searchable.terms)
                chance = first if self.rules.formula == "click_chance" else chance
                conversion = others[0] if others else None
            return self.index.listings(ads).shown * chance * worth_of_click(self.rules, conversion)

        return self._all.gather(of).astype(np.float32)

    @cached_property
    def _nearest(self) -> Ints:
        return self._all.gather(lambda ads: self.index.listings(ads).nearest).astype(np.intp)

    @cached_property
    def _bid(self) -> Floats | None:
        """None if bids change no order."""
        bids = self._all.gather(lambda ads: ads.bid).astype(np.float32)
        return bids if bids.any() and (self.rules.use_bids or self.rules.sponsored_slots) else None

    @property
    def _all(self) -> "Shortlist":
        return Shortlist(self.index, self.selections, _NONE)


@dataclass(frozen=True)
class Shortlist:
    index: AdIndex
    selections: list[Selection]
    interest: Floats
    """The user's in each ad, once it is known."""

    def gather(self, column: Callable[[RatedAds], NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate([column(one.ads).take(one.rows, axis=0) for one in self._parts])

    @cached_property
    def keys(self) -> AdKeys:
        listings = self.index.listings
        return AdKeys.concatenate([listings(one.ads).keys.take(one.rows) for one in self._parts])

    @cached_property
    def topics(self) -> Ints:
        return self.gather(lambda ads: topics_of(ads.searchable))

    def were_clicked(self, past: Pasts | None) -> Mask:
        """Whether the user's past holds a click on each ad, or on a repost of it."""
        if not past:
            return np.zeros(len(self.topics), bool)
        clicked = past.profiles.keys[past.events.ad[past.events.kind != PASSED], 0]
        keys = [
            ads.profiles.keys[one.rows, 0]
            for one in self._parts
            if isinstance(ads := one.ads.searchable, PreparedAds) and ads.profiles
        ]
        return np.isin(np.concatenate(keys), clicked)

    @property
    def _parts(self) -> list[Selection]:
        """An empty one gives the columns their shapes where no ad is open."""
        return self.selections or [Selection(self.index.unknown, *np.zeros((2, 0), int))]


class JobList(Ranking):
    """Its `relevance` is the demand. A stranger's list is also varied, to suit more people."""

    def __init__(
        self, index: AdIndex, search: Search, rules: RankingSettings, found: Shortlist
    ) -> None:
        self._found, self.is_personal = found, bool(search.past)
        super().__init__(index, search, rules)
        self._order = self._order[self._is_kept[self._order]]

    def __len__(self) -> int:
        return len(self._order)

    def _find(self) -> tuple[list[Selection], int]:
        return [one for one in self._found.selections if len(one.rows)], 0

    def _find_merits(self) -> list[Floats]:
        found, page = self._found, np.zeros(self.candidates, int)
        merit = self._relevance * self._rate
        rules = self._rules.model_copy(update={"sponsored_slots": ()})
        order = in_order(page, [merit], self._bid, rules, self._conversion)
        order = order[~repeats_earlier_ad(found.keys.take(order), found.topics[order])]
        self._is_kept = np.zeros(self.candidates, bool)
        self._is_kept[order] = True
        if not self.is_personal:
            merit[order] *= variety(found.keys.take(order))
        return [merit]

    @cached_property
    def _shown(self) -> Floats:
        return self._found.gather(lambda ads: self._ad_index.listings(ads).shown).astype(float)

    @cached_property
    def _relevance(self) -> Floats:
        return self._shown * self._found.interest

    def _ordered(self, rules: RankingSettings) -> Ints:
        """The near-copies form a second page, which is cut off."""
        return in_order(1 - self._is_kept, self._merits, self._bid, rules, self._conversion)

    def _log_factors(self) -> dict[str, Floats]:
        return {
            "the user's line of work": np.log(self._found.interest),
            "found by searches": np.log(self._shown),
            **super()._log_factors(),
        }


def _highest(values: Floats, count: int) -> Ints:
    """Where the highest values are, in rising order. Of equal values, the earliest are taken."""
    if len(values) <= count:
        return np.arange(len(values))
    sample = values[::_SAMPLED_ONE_IN]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else -np.inf
    places = np.flatnonzero(values >= floor)
    values = values[places]
    is_above = values > (least := np.partition(values, -count)[-count])
    is_above[np.flatnonzero(values == least)[: count - is_above.sum()]] = True
    return np.compress(is_above, places)
