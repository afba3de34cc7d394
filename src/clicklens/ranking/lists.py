"""Jobs you may like: the open ads for a user who has typed no query.

    merit = demand x click chance

The search model gives the chance that the user clicks an ad which a search has found, and
demand.py says how much the user searches for such ads. Three ever costlier passes narrow the ads:

1. All open ads, by their average chance, and the user's interest in the nearest sampled view.
2. The best `_WIDE`, by their average chance and the user's interest in the ad itself.
3. The best `_NARROW`, by the whole model. `in_order` orders those that are no near-copies.

Many users are taken at once. A user's list is the same in any batch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.users.interests import interest
from clicklens.ctr.search.users.pasts import PASSED, Pasts
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.near_copies import AdKeys, per_user, repeats_earlier_ad, variety
from clicklens.ranking.order import in_order, worth_of_click
from clicklens.ranking.search import Ranking, Search
from clicklens.settings import RankingSettings

_WIDE, _NARROW = 4_000, 100
"""For a list of up to ten. A longer list takes more."""
_MORE_FOR_STRANGERS = 4  # times `_NARROW`, for a varied list to choose from
_SAMPLED_ONE_IN, _NONE = 16, np.zeros(0, int)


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

    def lists_for(self, search: Search, applied: Sequence[Ints]) -> Iterator["JobList"]:
        """User n has view n of `search.past`, and `applied[n]` of `AdKeys.identities`.

        Each user's list is in one of the results: with too few ads left, it looks further.
        """
        assert search.top
        scale, waiting = max(search.top / 10, 1), np.arange(len(applied))
        while len(waiting):
            wide, narrow = round(_WIDE * scale), round(_NARROW * scale)
            found = self._shortlist(waiting, search.past, applied, wide, narrow)
            listed = JobList(self.index, search, self.rules, found)
            lengths = np.bincount(listed.users, minlength=len(applied))[waiting]
            waiting = waiting[(lengths < search.top) & (narrow < len(self._worth))]
            yield listed.without(waiting)
            scale *= 4

    def _shortlist(
        self, users: Ints, pasts: Pasts | None, applied: Sequence[Ints], wide: int, narrow: int
    ) -> "Shortlist":
        places, likings, done, clicked = [], [], [], []
        is_small, traffic = len(self._worth) <= wide, self.index.require_traffic()
        is_known = pasts.is_known if pasts else np.zeros(len(applied), bool)
        if pasts:  # on a small board, the first pass is not needed
            of = (
                (self._all.topics, self._all.usual) if is_small else (traffic.sample, traffic.usual)
            )
            interests = self._interest(*of, pasts.take(users))
        for at, user in enumerate(users):
            done.append(per_user(user, applied[user].ravel()))
            count = narrow + applied[user].shape[1]
            if not is_known[user]:
                places.append(self._for_stranger(count + narrow * _MORE_FOR_STRANGERS))
                likings.append(np.ones(len(places[-1]), np.float32))
                continue
            assert pasts
            past = pasts.take(slice(user, user + 1))
            own: Ints = np.arange(len(self._worth) * is_small)
            clicked.append(per_user(user, _clicked_ads(past)))
            count, liking = count + len(clicked[-1]), interests[at]
            if not is_small:
                rough = liking.take(self._nearest) * self._worth
                ads = self._at(own := self._best(rough, slice(None), max(wide, count)))
                [liking] = self._interest(ads.topics, ads.usual, past)
            best = self._best(self._worth[own] * liking, own, count)
            places.append(own[best])
            likings.append(liking[best])
        user = users.repeat(list(map(len, places)))
        every, liking = np.concatenate(places), np.concatenate(likings)
        ads = self._at(every)
        is_new = ~np.isin(per_user(user, ads.keys.identities), np.concatenate(done)).any(axis=0)
        if clicked:
            is_new &= ~np.isin(per_user(user, ads.gather(_profile_key)), np.concatenate(clicked))
        return replace(self._at(every[is_new]), user=user[is_new], interest=liking[is_new])

    def _interest(self, topics: Ints, usual: Floats, pasts: Pasts) -> Floats:
        model = self.index.search_model
        assert model and model.users
        return interest(topics, usual, pasts, model.users.interest_prior)

    def _for_stranger(self, count: int) -> Ints:
        if count not in self._for_strangers:
            self._for_strangers[count] = self._best(self._worth, slice(None), count)
        return self._for_strangers[count]

    def _best(self, merits: Floats, places: Ints | slice, count: int) -> Ints:
        """Where the highest merits are, and the highest merits x bids, in rising order."""
        best = _highest(merits, count)
        if self._bid is None:
            return best
        revenues = merits * self._bid[places]
        paid = _highest(revenues, count)
        return np.union1d(best, paid[revenues[paid] > 0])

    def _at(self, places: Ints) -> "Shortlist":
        selections, start = [], 0
        for one in self.selections:
            if len(own := np.flatnonzero((places >= start) & (places < start + len(one.rows)))):
                selections.append(Selection(one.ads, one.rows[places[own] - start], own))
            start += len(one.rows)
        return Shortlist(self.index, selections, _NONE, _NONE)

    @cached_property
    def _for_strangers(self) -> dict[int, Ints]:
        """The best places, by how many were asked for."""
        return {}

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

    @cached_property
    def _all(self) -> "Shortlist":
        return Shortlist(self.index, self.selections, _NONE, _NONE)


@dataclass(frozen=True)
class Shortlist:
    index: AdIndex
    selections: list[Selection]
    user: Ints
    """For whom each ad is a candidate, in rising order, once that is known."""
    interest: Floats
    """That user's in each ad."""

    def gather(self, column: Callable[[RatedAds], NDArray[Any]]) -> NDArray[Any]:
        """In the order of the places."""
        if not self.selections:
            return column(self.index.board)[:0]
        parts = [column(one.ads)[one.rows] for one in self.selections]
        return parts[0] if len(parts) == 1 else np.concatenate(parts).take(self._order, axis=0)

    @cached_property
    def keys(self) -> AdKeys:
        def column(name: str) -> Ints:
            return self.gather(lambda ads: getattr(self.index.listings(ads).keys, name))

        return AdKeys(*(column(one.name) for one in fields(AdKeys)))

    @cached_property
    def topics(self) -> Ints:
        return self.gather(lambda ads: topics_of(ads.searchable))

    @cached_property
    def usual(self) -> Floats:
        return self.gather(lambda ads: self.index.listings(ads).usual)

    @cached_property
    def _order(self) -> Ints:
        return np.concatenate([one.places for one in self.selections]).argsort(kind="stable")


class JobList(Ranking):
    """Some users' lists, one after the other. `why` is only for the list of a single user.

    The `relevance` is the demand. A stranger's list is also varied, to suit more people.
    """

    def __init__(
        self, index: AdIndex, search: Search, rules: RankingSettings, found: Shortlist
    ) -> None:
        self._found, self.is_personal = found, bool(search.past)
        super().__init__(index, replace(search, top=None), rules)
        self._order = self._order[self._is_kept[self._order]]
        self._order = self._order[self.ranks <= (search.top or len(self._order))]

    @property
    def users(self) -> Ints:
        """The number of each listed ad's user."""
        return self._found.user[self._order]

    @property
    def ranks(self) -> Ints:
        return 1 + np.arange(len(self._order)) - self.users.searchsorted(self.users)

    def without(self, users: Ints) -> "JobList":
        return self.listing(self._order[~np.isin(self.users, users)])

    def _find(self) -> tuple[list[Selection], int]:
        return self._found.selections, 0

    def _predict(self, model: SearchModel, ads: PreparedAds, one: Selection) -> list[Prediction]:
        """A stranger's part is computed once for each ad, however many users have it."""
        rows, which = np.unique(one.rows, return_inverse=True)
        shared = [each.take(which) for each in model.predict(ads, self._views(rows))]
        pasts = self._search.past and self._search.past.take(self._found.user[one.places])
        return model.personalise(shared, ads, one.rows, pasts)

    def _find_merits(self) -> list[Floats]:
        found, user, past = self._found, self._found.user, self._search.past
        merit = self._relevance * self._rate
        rules = self._rules.model_copy(update={"sponsored_slots": ()})
        order = in_order(user, [merit], self._bid, rules, self._conversion)
        order = order[~repeats_earlier_ad(user, found.keys.take(order), found.topics[order])]
        self._is_kept = np.zeros(self.candidates, bool)
        self._is_kept[order] = True
        varied = order[~past.is_known[user[order]]] if past else order
        merit[varied] *= variety(user[varied], found.keys.take(varied))
        return [merit]

    @cached_property
    def _shown(self) -> Floats:
        return self._found.gather(lambda ads: self._ad_index.listings(ads).shown).astype(float)

    @cached_property
    def _relevance(self) -> Floats:
        return self._shown * self._found.interest

    def _ordered(self, rules: RankingSettings) -> Ints:
        """A user's near-copies form a second page, which is cut off."""
        page = 2 * self._found.user + ~self._is_kept
        return in_order(page, self._merits, self._bid, rules, self._conversion)

    def _log_factors(self) -> dict[str, Floats]:
        return {
            "the user's line of work": np.log(self._found.interest),
            "found by searches": np.log(self._shown),
            **super()._log_factors(),
        }


def _clicked_ads(past: Pasts) -> Ints:
    """The `_profile_key` of each ad that the past of one view holds a click on."""
    events = past.events.take(slice(past.first[0], past.end[0]))
    keys: Ints = past.profiles.keys[events.ad[events.kind != PASSED], 0]
    return keys


def _profile_key(ads: RatedAds) -> Ints:
    """An ad shares it with its reposts."""
    assert isinstance(ads.searchable, PreparedAds) and ads.searchable.profiles
    return ads.searchable.profiles.keys[:, 0]


def _highest(values: Floats, count: int) -> Ints:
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
    return np.flatnonzero(is_above)
