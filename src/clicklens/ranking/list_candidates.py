"""The candidates for a user's list, among the open ads of one layer. Two passes find them.

1. The first keeps `_WIDE` ads, by rough chance x the user's interest in the ad's nearest landmark
   (see demand.py). Each landmark has its ads in a sorted queue, so only the best ads are read.
2. The second keeps `NARROW` of those, by rough chance in the context x the user's interest in the
   ad itself. It keeps more if needed, until `_DISTINCT` of them are not near-copies.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import ge

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.rough import rough_chances
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ctr.search.users.interests import interest
from clicklens.ctr.search.users.pasts import APPLIED, PASSED
from clicklens.ctr.search.views import Views
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.demand import topics_of
from clicklens.ranking.near_copies import are_copies
from clicklens.ranking.search import Search
from clicklens.ranking.shortlist import Queues, falling, ways_to_lead
from clicklens.settings import RankingSettings

_WIDE, NARROW, _DISTINCT = 4_000, 100, 40
"""For a list of up to ten ads. `scale` multiplies them for a longer list."""
_WITH_COPIES, _FOR_STRANGERS = 20, 5  # times `NARROW`: at most, and for a varied list
_IN_CONTEXT = 2  # times `_WIDE`, since the first pass knows no context
_FIRST_TRY = 8  # one in so many of `_WIDE` is read first, which is often enough


@dataclass(frozen=True)
class Pool:
    """The open `rows` of some ads. Many users' lists can share one."""

    index: AdIndex
    rules: RankingSettings
    ads: RatedAds
    rows: Ints
    all_bid: bool
    """Whether every open ad has a bid, in the other layers too."""

    def candidates(
        self, search: Search, user: int, applied: Ints, hidden: Ints, scale: float
    ) -> tuple[Ints, Floats]:
        """Rows, and the user's interest in each. The call's own ads replace the `hidden` rows."""
        has_context, keys = any(search.context.values()), self.index.listings(self.ads).keys
        topics = topics_of(self.ads.searchable)
        wide, narrow = round(_WIDE * scale * _IN_CONTEXT**has_context), round(NARROW * scale)
        left_out = [(keys.job, applied[0]), (keys.ad, applied[1]), (None, hidden)]
        tries: Iterable[tuple[Ints, Floats, list[float]]]
        if (pasts := search.past) is None or pasts.first[user] == pasts.end[user]:
            rows = _union([order[:wide] for order in self._orders])
            narrow, tries = narrow * _FOR_STRANGERS, [(rows, np.ones(len(rows), np.float32), [])]
        else:
            ads = self.ads.searchable
            assert isinstance(ads, PreparedAds) and ads.profiles
            own = pasts.events.take(slice(pasts.first[user], pasts.end[user]))
            clicked = pasts.profiles.keys[own.ad[own.kind != PASSED], 0]
            left_out.append((ads.profiles.keys[:, 0], clicked))  # reposts have the same key
            shown = pasts.profiles.topics[own.ad[own.kind != APPLIED]]
            tries = self._liked(shown, [wide] if has_context else [wide // _FIRST_TRY, wide])
        for rows, liking, unread in tries:
            is_new = np.ones(len(rows), bool)
            for column, unwanted in left_out:
                if len(unwanted):
                    is_new &= ~np.isin(rows if column is None else column[rows], unwanted)
            stored = (merits.take(rows) for merits in self._merits)
            is_kept, lowest = np.zeros(len(rows), bool), []
            for merits in self._ways(rows, search.context) if has_context else stored:
                order = falling(own_merits := merits * liking * is_new)[: narrow * _WITH_COPIES]
                read = len(are_copies(keys, topics, rows[order], narrow, round(_DISTINCT * scale)))
                is_kept[order[:read]] = True
                lowest.append(own_merits[order[read]] if read < len(order) else 0)
            if all(map(ge, lowest, unread)):
                break
        return rows[is_kept], liking[is_kept]

    def _liked(self, shown: Ints, sizes: list[int]) -> Iterator[tuple[Ints, Floats, list[float]]]:
        """The first pass at each size, for a user who was `shown` ads with these topics.

        Yields the rows, the interest in each, and for each way the likely best merit left unread.
        """
        model, traffic = self.index.search_model, self.index.require_traffic()
        assert model and model.users
        listings, topics = self.index.listings(self.ads), topics_of(self.ads.searchable)
        liked = partial(interest, shown=shown, prior=model.users.interest_prior)
        if len(self.rows) <= sizes[-1]:
            yield self.rows, liked(topics, listings.usual, self.rows), []
            return
        rough = liked(traffic.landmarks, traffic.usual, np.arange(len(traffic.landmarks)))
        for size in sizes:
            taken, bars = zip(*(one.highest(rough, size) for one in self._queues), strict=True)
            liking = liked(topics, listings.usual, rows := _union(taken))
            error = (liking / rough.take(listings.nearest.take(rows))).max(initial=1)
            yield rows, liking, [bar * error for bar in bars]

    def _ways(self, rows: Ints, context: Mapping[str, str | None]) -> list[Floats]:
        """The `ways_to_lead`, from the rough chances for an unknown user."""
        index, ads, model = self.index, self.ads, self.index.search_model
        chances = []
        if model and isinstance(ads.searchable, PreparedAds):
            views = Views.of_search(rows, "", index.next_day, context)
            alike = ads.index.alike([], rows)
            chances = list(rough_chances(model, ads.searchable, views, alike, self.rules.goal))
        if model is None or self.rules.formula == "relevance":
            chances[:1] = [ads.adjusted_ctr[rows]]
        chances[0] = chances[0] * index.listings(ads).shown[rows]
        return ways_to_lead(chances, ads.bid[rows], self.rules, all_bid=self.all_bid)

    @cached_property
    def _merits(self) -> Floats:
        """Ways x all the ads: 0 for one that is not open."""
        ways = self._ways(self.rows, {})
        merits = np.zeros((len(ways), len(self.ads)), np.float32)
        merits[:, self.rows] = ways
        return merits

    @cached_property
    def _orders(self) -> list[Ints]:
        return list(map(falling, self._merits))

    @cached_property
    def _queues(self) -> list[Queues]:
        nearest, traffic = self.index.listings(self.ads).nearest, self.index.require_traffic()
        pairs = zip(self._orders, self._merits, strict=True)
        return [Queues.of(*pair, nearest, len(traffic.landmarks)) for pair in pairs]


def _union(rows: Sequence[Ints]) -> Ints:
    every = np.sort(np.concatenate(rows))
    return every[np.diff(every, prepend=-1) > 0] if len(rows) > 1 else every
