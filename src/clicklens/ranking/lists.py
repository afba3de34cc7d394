"""Jobs you may like: the open ads for a user who has typed no query.

    merit = demand x click chance

The search model gives the chance that the user clicks an ad which a search has found, and
demand.py says how much the user searches for such ads. Three ever costlier passes narrow the ads:

1. The open ads, by their average chance and the user's interest in the nearest sampled view. They
   stand in a queue for each such view, so only the best are read.
2. The best `_WIDE`, by their average chance and the user's interest in the ad itself.
3. The best `_NARROW`, by the whole model. `in_order` orders those that are no near-copies.

Many users are taken at once. A user's list is the same in any batch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.users.interests import interest
from clicklens.ctr.search.users.pasts import APPLIED, PASSED, Pasts
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.near_copies import AdKeys, per_user, repeats_earlier_ad, variety
from clicklens.ranking.order import in_order
from clicklens.ranking.search import Ranking, Search
from clicklens.ranking.shortlist import Queues, highest, ways_to_lead
from clicklens.settings import RankingSettings

_WIDE, _NARROW = 4_000, 100
"""For a list of up to ten. A longer list takes more."""
_MORE_FOR_STRANGERS = 4  # times `_NARROW`, for a varied list to choose from
_NONE = np.zeros(0, int)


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
            waiting = waiting[(lengths < search.top) & (narrow < self._size)]
            yield listed.without(waiting)
            scale *= 4

    def _shortlist(
        self, users: Ints, pasts: Pasts | None, applied: Sequence[Ints], wide: int, narrow: int
    ) -> "Shortlist":
        places, likings, done, clicked = [], [], [], []
        for user in users:
            done.append(per_user(user, applied[user].ravel()))
            count = narrow + applied[user].shape[1]
            if pasts is None or pasts.first[user] == pasts.end[user]:
                places.append(self._for_stranger(count + narrow * _MORE_FOR_STRANGERS))
                likings.append(np.ones(len(places[-1]), np.float32))
                continue
            ad, kind = (
                column[pasts.first[user] : pasts.end[user]]
                for column in (pasts.events.ad, pasts.events.kind)
            )
            clicked.append(per_user(user, pasts.profiles.keys[ad[kind != PASSED], 0]))
            shown, count = pasts.profiles.topics[ad[kind != APPLIED]], count + len(clicked[-1])
            own, liking = self._for_user(shown, max(wide, count), count)
            places.append(own)
            likings.append(liking)
        user = users.repeat(list(map(len, places)))
        every, liking = np.concatenate(places), np.concatenate(likings)
        ads = self._at(every)
        is_new = ~np.isin(per_user(user, ads.keys.identities), np.concatenate(done)).any(axis=0)
        if clicked:
            is_new &= ~np.isin(per_user(user, ads.gather(_profile_key)), np.concatenate(clicked))
        return replace(self._at(every[is_new]), user=user[is_new], interest=liking[is_new])

    def _for_user(self, shown: Ints, wide: int, count: int) -> tuple[Ints, Floats]:
        """The places, and the interest in each of a user who was `shown` ads with these topics."""
        model, traffic = self.index.search_model, self.index.require_traffic()
        assert model and model.users
        liked = partial(interest, shown=shown, prior=model.users.interest_prior)
        places, likings = [], []
        if is_large := self._size > wide:
            rough = liked(traffic.sample, traffic.usual, np.arange(len(traffic.sample)))
        for way, merits in enumerate(self._merits):
            own = self._queues[way].highest(rough, wide) if is_large else np.arange(self._size)
            liking = liked(self._all.topics, self._all.usual, own)
            best = highest(merits.take(own) * liking, count)
            places.append(own[best])
            likings.append(liking[best])
        distinct, firsts = np.unique(np.concatenate(places), return_index=True)
        return distinct, np.concatenate(likings)[firsts]

    def _for_stranger(self, count: int) -> Ints:
        if count not in self._for_strangers:
            best = [highest(merits, count) for merits in self._merits]
            self._for_strangers[count] = np.unique(np.concatenate(best))
        return self._for_strangers[count]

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
    def _size(self) -> int:
        return sum(len(one.rows) for one in self.selections)

    @cached_property
    def _merits(self) -> list[Floats]:
        """The `ways_to_lead`, for an average user."""
        model, every = self.index.search_model, self._all

        def rates(ads: RatedAds) -> Floats:
            own = [ads.adjusted_ctr]
            if model and isinstance(ads.searchable, PreparedAds):
                first, *others = model.rates(ads.searchable.terms)
                own = [first if self.rules.formula == "click_chance" else own[0], *others]
            return np.column_stack([self.index.listings(ads).shown * own[0], *own[1:]])

        merit, *others = every.gather(rates).T
        bid, conversion = every.gather(lambda ads: ads.bid), others[0] if others else None
        return [one.astype(np.float32) for one in ways_to_lead(merit, bid, self.rules, conversion)]

    @cached_property
    def _queues(self) -> list[Queues]:
        """The `_merits`, by the nearest sampled view."""
        nearest = self._all.gather(lambda ads: self.index.listings(ads).nearest)
        groups = len(self.index.require_traffic().sample)
        return [Queues.of(merits, nearest, groups) for merits in self._merits]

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
        parts = [column(one.ads).take(one.rows, axis=0) for one in self.selections]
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


def _profile_key(ads: RatedAds) -> Ints:
    """An ad shares it with its reposts."""
    assert isinstance(ads.searchable, PreparedAds) and ads.searchable.profiles
    return ads.searchable.profiles.keys[:, 0]
