"""Jobs you may like: the open ads for a user who has typed no query.

    merit = demand x click chance

The search model gives the chance that the user clicks an ad which a search has found, and
demand.py says how much the user searches for such ads. Three ever costlier passes narrow the ads:

1. The open ads, by their rough chance and the user's interest in the nearest of the `landmarks`.
   They stand in a queue for each landmark, so only the best are read.
2. The best `_WIDE`, by their rough chance in the context and the user's interest in the ad itself.
3. The best `_NARROW` by the whole model, or more, until `_DISTINCT` of them are no near-copies.
   `in_order` orders those that are no near-copies.

Many users are taken at once. A user's list is the same in any batch.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.rough import rough_chances
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.users.interests import interest
from clicklens.ctr.search.users.pasts import APPLIED, PASSED
from clicklens.ctr.search.views import Views
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.near_copies import AdKeys, are_copies, variety
from clicklens.ranking.order import in_order
from clicklens.ranking.search import Ranking, Search
from clicklens.ranking.shortlist import Queues, falling, highest, ways_to_lead
from clicklens.settings import RankingSettings

_WIDE, _NARROW, _DISTINCT = 4_000, 100, 40
"""For a list of up to ten. A longer list takes more."""
_WITH_COPIES, _FOR_STRANGERS = 20, 5  # times `_NARROW`: at most, and for a varied list
_IN_CONTEXT = 2  # times `_WIDE`, since the first pass knows no context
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
            lists = [self._candidates(search, user, applied[user], scale) for user in waiting]
            places, likings = map(np.concatenate, zip(*lists, strict=True))
            user = waiting.repeat([len(own) for own, _ in lists])
            found = replace(self._at(places), user=user, interest=likings)
            listed = JobList(self.index, search, self.rules, found)
            lengths = np.bincount(listed.users, minlength=len(applied))[waiting]
            waiting = waiting[(lengths < search.top) & (_NARROW * scale < self._size)]
            yield listed.without(waiting)
            scale *= 4

    def _candidates(
        self, search: Search, user: int, applied: Ints, scale: float
    ) -> tuple[Ints, Floats]:
        """The places of the ads that get the whole model, and the user's interest in each."""
        wide = round(_WIDE * scale * (_IN_CONTEXT if any(search.context.values()) else 1))
        pasts, every, narrow = search.past, self._all, round(_NARROW * scale)
        left_out = [(every.keys.job, applied[0]), (every.keys.ad, applied[1])]
        if pasts is None or pasts.first[user] == pasts.end[user]:
            narrow, places = narrow * _FOR_STRANGERS, self._for_stranger(wide)
            liking: Floats = np.ones(len(places), np.float32)
        else:
            own = pasts.events.take(slice(pasts.first[user], pasts.end[user]))
            left_out.append(
                (every.profile_keys, pasts.profiles.keys[own.ad[own.kind != PASSED], 0])
            )
            shown = pasts.profiles.topics[own.ad[own.kind != APPLIED]]
            places, liking = self._for_user(shown, wide)
        for keys, unwanted in left_out:
            if len(unwanted):
                is_new = ~np.isin(keys.take(places), unwanted)
                places, liking = places[is_new], liking[is_new]
        if any(search.context.values()):
            ways = self._at(places).merits(self.rules, search.context)
        else:
            ways = [merits.take(places) for merits in self._merits]
        is_kept = np.zeros(len(places), bool)
        for merits in ways:
            order = falling(merits * liking)[: narrow * _WITH_COPIES]
            rows, distinct = places[order], round(_DISTINCT * scale)
            is_kept[order[: len(are_copies(every.keys, every.topics, rows, narrow, distinct))]] = (
                True
            )
        return places[is_kept], liking[is_kept]

    def _for_user(self, shown: Ints, wide: int) -> tuple[Ints, Floats]:
        """For a user who was `shown` ads with these topics."""
        model, traffic = self.index.search_model, self.index.require_traffic()
        assert model and model.users
        liked = partial(interest, shown=shown, prior=model.users.interest_prior)
        if self._size > wide:
            rough = liked(traffic.landmarks, traffic.usual, np.arange(len(traffic.landmarks)))
            places = _union([queues.highest(rough, wide) for queues in self._queues])
        else:
            places = np.arange(self._size)
        return places, liked(self._all.topics, self._all.usual, places)

    def _for_stranger(self, wide: int) -> Ints:
        if wide not in self._for_strangers:
            self._for_strangers[wide] = _union([highest(one, wide) for one in self._merits])
        return self._for_strangers[wide]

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
        return self._all.merits(self.rules, {})

    @cached_property
    def _queues(self) -> list[Queues]:
        """The `_merits`, by the nearest landmark."""
        nearest = self._all.gather(lambda ads: self.index.listings(ads).nearest)
        groups = len(self.index.require_traffic().landmarks)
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

    def merits(self, rules: RankingSettings, context: Mapping[str, str | None]) -> list[Floats]:
        """The `ways_to_lead` for a stranger, roughly."""
        index, model = self.index, self.index.search_model
        chances = np.ones((2, sum(len(one.rows) for one in self.selections)), np.float32)
        for one in self.selections:
            if model and isinstance(ads := one.ads.searchable, PreparedAds):
                views = Views.of_search(one.rows, "", index.next_day, context)
                own = rough_chances(model, ads, views, ads.index.alike([], one.rows))
                chances[: len(own), one.places] = own
        if model is None or rules.formula == "relevance":
            chances[0] = self.gather(lambda ads: ads.adjusted_ctr)
        bid = self.gather(lambda ads: ads.bid)
        return ways_to_lead(self.shown * chances[0], bid, rules, chances[1])

    @cached_property
    def shown(self) -> Floats:
        return self.gather(lambda ads: self.index.listings(ads).shown)

    @cached_property
    def profile_keys(self) -> Ints:
        return self.gather(_profile_key)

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
        self._is_kept = np.zeros(self.candidates, bool)
        for own in np.split(order, np.flatnonzero(np.diff(user)) + 1):
            self._is_kept[own] = ~are_copies(found.keys, found.topics, own, len(own))
        order = order[self._is_kept[order]]
        varied = order[~past.is_known[user[order]]] if past else order
        merit[varied] *= variety(user[varied], found.keys.take(varied))
        return [merit]

    @cached_property
    def _relevance(self) -> Floats:
        return self._found.shown.astype(float) * self._found.interest

    def _ordered(self, rules: RankingSettings) -> Ints:
        """A user's near-copies form a second page, which is cut off."""
        page = 2 * self._found.user + ~self._is_kept
        return in_order(page, self._merits, self._bid, rules, self._conversion)

    def _log_factors(self) -> dict[str, Floats]:
        return {
            "the user's line of work": np.log(self._found.interest),
            "found by searches": np.log(self._found.shown, dtype=float),
            **super()._log_factors(),
        }


def _union(places: list[Ints]) -> Ints:
    every = np.sort(np.concatenate(places))
    return every[np.diff(every, prepend=-1) > 0] if len(places) > 1 else every


def _profile_key(ads: RatedAds) -> Ints:
    """An ad shares it with its reposts."""
    assert isinstance(ads.searchable, PreparedAds) and ads.searchable.profiles
    return ads.searchable.profiles.keys[:, 0]
