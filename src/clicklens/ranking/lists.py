"""Jobs you may like: the open ads for a user who has typed no query.

    merit = demand x click chance

The search model gives the chance that the user clicks an ad which a search has found, and
demand.py says how much the user searches for such ads. list_candidates.py chooses the ads that get
the whole model, and `in_order` orders those that are no near-copies.

Many users are taken at once. A user's list is the same in any batch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.list_candidates import NARROW, Pool
from clicklens.ranking.near_copies import AdKeys, are_copies, variety
from clicklens.ranking.order import in_order
from clicklens.ranking.search import Ranking, Search
from clicklens.settings import RankingSettings

_NONE = np.zeros(0, int)


@dataclass(frozen=True)
class OpenAds:
    """The board's open ads, and what is kept of them from one list to the next."""

    index: AdIndex
    rules: RankingSettings

    def job_ids(self, given: RatedAds | None) -> pa.ChunkedArray:
        """Of all the ads that a list chooses from."""
        parts = [
            pool.ads.names["job_id"].take(np.setdiff1d(pool.rows, hidden))
            for pool, hidden in self._pools_with(given)
        ]
        return pa.chunked_array([ids for part in parts for ids in part.chunks], pa.string())

    def lists_for(self, search: Search, applied: Sequence[Ints]) -> Iterator["JobList"]:
        """User n has view n of `search.past`, and `applied[n]` of `AdKeys.identities`.

        Each user's list is in one of the results. A short list is retried with more candidates.
        """
        assert search.top
        pools = self._pools_with(search.given)
        largest = max((len(pool.rows) for pool, _ in pools), default=0)
        scale, waiting = max(min(search.top, largest) / 10, 1), np.arange(len(applied))
        while len(waiting):
            found = [
                pool.candidates(search, user, applied[user], hidden, scale)
                for user in waiting.tolist()
                for pool, hidden in pools
            ]
            rows, liking = map(np.concatenate, zip((_NONE, _NONE), *found, strict=True))
            sources = np.arange(len(found)).repeat([len(own) for own, _ in found])
            user, layer = np.divmod(sources, len(pools))
            places = [(pool, (layer == at).nonzero()[0]) for at, (pool, _) in enumerate(pools)]
            chosen = [Selection(pool.ads, rows[own], own) for pool, own in places if len(own)]
            shortlist = Shortlist(self.index, chosen, waiting[user], liking)
            listed = JobList(self.index, search, self.rules, shortlist)
            lengths = np.bincount(listed.users, minlength=len(applied))[waiting]
            waiting = waiting[(lengths < search.top) & (NARROW * scale < largest)]
            yield listed.without(waiting)
            scale *= 4

    def _pools_with(self, given: RatedAds | None) -> list[tuple[Pool, Ints]]:
        """Each pool, with those of its rows that the `given` ads replace."""
        if given is None:
            return [(pool, _NONE) for pool in self._pools[self._all_bid]]
        ids = list(dict.fromkeys(given.names["job_id"].to_pylist()))
        hidden = {id(one.ads): one.rows for one in self.index.select(ids, None)}
        rows = np.sort(self.index.select(ids, given)[0].rows)
        rows = rows[given.is_active[rows]]
        all_bid = self._all_bid and bool(given.bid[rows].all())
        pools = [*self._pools[all_bid], Pool(self.index, self.rules, given, rows, all_bid)]
        return [(pool, hidden.get(id(pool.ads), _NONE)) for pool in pools if len(pool.rows)]

    @cached_property
    def _selections(self) -> list[Selection]:
        return self.index.open_ads()

    @cached_property
    def _all_bid(self) -> bool:
        return all(one.ads.bid[one.rows].all() for one in self._selections)

    @cached_property
    def _pools(self) -> dict[bool, list[Pool]]:
        """By `Pool.all_bid`. A pool costs nothing until it is used."""
        return {
            all_bid: [
                Pool(self.index, self.rules, o.ads, o.rows, all_bid) for o in self._selections
            ]
            for all_bid in (False, True)
        }


@dataclass(frozen=True)
class Shortlist:
    index: AdIndex
    selections: list[Selection]
    user: Ints
    """For whom each ad is a candidate, in rising order."""
    interest: Floats
    """That user's interest in each ad."""

    def gather(self, column: Callable[[RatedAds], NDArray[Any]]) -> NDArray[Any]:
        """One column's value for each candidate, in the candidates' order."""
        if not self.selections:
            return column(self.index.board)[:0]
        parts = [column(one.ads).take(one.rows, axis=0) for one in self.selections]
        return parts[0] if len(parts) == 1 else np.concatenate(parts).take(self._order, axis=0)

    @cached_property
    def shown(self) -> Floats:
        return self.gather(lambda ads: self.index.listings(ads).shown).astype(float)

    @cached_property
    def keys(self) -> AdKeys:
        def column(name: str) -> Ints:
            return self.gather(lambda ads: getattr(self.index.listings(ads).keys, name))

        return AdKeys(*(column(one.name) for one in fields(AdKeys)))

    @cached_property
    def topics(self) -> Ints:
        return self.gather(lambda ads: topics_of(ads.searchable))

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
        return self._found.shown * self._found.interest

    def _ordered(self, rules: RankingSettings) -> Ints:
        """A user's near-copies form a second page, which is cut off."""
        page = 2 * self._found.user + ~self._is_kept
        return in_order(page, self._merits, self._bid, rules, self._conversion)

    def _log_factors(self) -> dict[str, Floats]:
        return {
            "the user's line of work": np.log(self._found.interest),
            "found by searches": np.log(self._found.shown),
            **super()._log_factors(),
        }
