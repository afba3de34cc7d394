"""The models and the board's ads in one object, which needs nothing else to answer a search.

An ad comes from one of three places: the ads that were given with the call, the board as the run
saw it, or neither. In the last case it is scored as an ad without text, attributes or record.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import logit_parts
from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.data.window import Window
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.views import Views
from clicklens.errors import ClicklensError
from clicklens.ranking.ads import IdIndex, RatedAds
from clicklens.ranking.demand import Listings, Traffic
from clicklens.ranking.relevance import Relevance, words_held


@dataclass(frozen=True)
class Selection:
    """The `rows` of some ads, which fill these `places` of a list."""

    ads: RatedAds
    rows: Ints
    places: Ints


@storable("ad_ranker")
@dataclass(frozen=True)
class AdIndex:
    ad_model: AdModel
    search_model: SearchModel | None
    model_day: int
    """The ordinal of the last day that the models learned from."""
    board: RatedAds
    """Every job of the window, closed ones too, in id order."""
    unknown: RatedAds
    ids: IdIndex
    record: Counts
    """The board's views and clicks by position, and an empty last row."""
    relevance: Relevance
    traffic: Traffic | None = None
    """None in a copy of a ranker that an earlier release made."""

    @classmethod
    def of(
        cls,
        ad_model: AdModel,
        search_model: SearchModel | None,
        day: date,
        window: Window,
        parts: Floats,
    ) -> "AdIndex":
        """`parts` are those of the ad model's logit for each of the window's jobs."""
        jobs, counts, models = window.jobs, window.record.by_position, (ad_model, search_model)
        board = RatedAds.of(jobs, parts, counts, window.is_active, models)
        views = window.record.views
        days = int(np.count_nonzero(window.record.by_day.views.sum(axis=0)))
        traffic = Traffic.learn(board.searchable, views, window.is_active, days, day.toordinal())
        board = replace(board, listings=traffic.listings(board.searchable, jobs, views))
        none = sparse.csr_array((1, counts.views.shape[1]), dtype=counts.views.dtype)
        empty = dict.fromkeys(["job_id", "title", "description"], pa.nulls(1, pa.string()))
        blank = Jobs.of(pa.table(empty), jobs.cache)
        no_record, is_active = Counts(none, none), np.ones(1, bool)
        unknown = RatedAds.of(blank, logit_parts(ad_model, blank), no_record, is_active, models)
        return cls(
            ad_model,
            search_model,
            day.toordinal(),
            board,
            unknown,
            IdIndex.of(jobs.ids.to_pylist()),
            Counts(
                *(sparse.vstack([m, none], format="csr") for m in (counts.views, counts.clicks))
            ),
            Relevance.learn(jobs, board.index, window.is_active),
            traffic,
        )

    @property
    def next_day(self) -> date:
        """The day of a search that has no time of its own."""
        return date.fromordinal(self.model_day) + timedelta(days=1)

    @property
    def context_columns(self) -> list[str]:
        return self.search_model.context_columns if self.search_model else []

    @property
    def knows_applications(self) -> bool:
        return bool(self.search_model and self.search_model.knows_applications)

    def record_of(self, jobs: Jobs) -> Counts:
        return self.record.take(self.ids.find(jobs.ids.to_pylist()))

    def rate(self, jobs: Jobs, is_active: Mask) -> RatedAds:
        """New or changed ads. A changed one keeps the record of its id."""
        models, parts = (self.ad_model, self.search_model), logit_parts(self.ad_model, jobs)
        return RatedAds.of(jobs, parts, self.record_of(jobs), is_active, models)

    def require_traffic(self) -> Traffic:
        if self.traffic is None:
            raise ClicklensError("This ranker is too old to make lists. Run, and copy the new one.")
        return self.traffic

    def listings(self, ads: RatedAds) -> Listings:
        """Those that are not stored are computed on first use, since only lists need them."""
        if ads.listings is None:
            traffic = self.require_traffic()
            assert ads.jobs is not None
            views = self.record_of(ads.jobs).views.sum(axis=1)
            vars(ads)["listings"] = traffic.listings(ads.searchable, ads.jobs, views)
        assert ads.listings
        return ads.listings

    def select(self, ids: Sequence[str | None], given: RatedAds | None) -> list[Selection]:
        rows, found = self.ids.find(ids), []
        is_known, is_unknown = rows >= 0, rows < 0
        if given is not None:
            latest = _latest_rows(given)
            own = np.array([latest.get(one, -1) for one in ids], int)
            is_known, is_unknown = is_known & (own < 0), is_unknown & (own < 0)
            found.append((given, own, own >= 0))
        found += [(self.board, rows, is_known), (self.unknown, rows + 1, is_unknown)]
        return [
            Selection(ads, at[is_in], is_in.nonzero()[0]) for ads, at, is_in in found if is_in.any()
        ]

    def open_ads(self, given: RatedAds | None) -> list[Selection]:
        """Every active ad."""
        return self._holding(
            [np.ones(len(ads.bid), np.uint8) for ads in self._sources(given)], given
        )[0]

    def match(self, words: Sequence[str], given: RatedAds | None) -> tuple[list[Selection], int]:
        """The active ads that hold the most of the words, and how many that is."""
        return self._holding([words_held(words, ads.index) for ads in self._sources(given)], given)

    def _sources(self, given: RatedAds | None) -> list[RatedAds]:
        return [self.board] if given is None else [self.board, given]

    def _holding(self, words: list[Ints], given: RatedAds | None) -> tuple[list[Selection], int]:
        """`words` counts some words in each ad of each of the `_sources`."""
        held = [(self.board, words[0] * self.board.is_active)]
        if given is not None:
            latest = _latest_rows(given)
            replaced = self.ids.find(list(latest))
            held[0][1][replaced[replaced >= 0]] = 0
            is_latest = np.isin(np.arange(len(given.bid)), list(latest.values()))
            held.append((given, words[1] * (given.is_active & is_latest)))
        most = max(int(counts.max(initial=0)) for _, counts in held)
        selections, listed = [], 0
        for ads, counts in held:
            if len(rows := np.flatnonzero(counts == max(most, 1))):
                selections.append(Selection(ads, rows, listed + np.arange(len(rows))))
                listed += len(rows)
        return selections, most

    def chances(
        self, views: pa.Table, selections: Sequence[Selection], pasts: Pasts | None
    ) -> Floats:
        """Factors x views, whose ads `select` has found, as `SearchModel.chances` gives them."""
        chances = np.empty((1 + self.knows_applications, len(views)))
        for one in selections:
            own = Views.of_table(views.take(one.places), one.rows, self.context_columns)
            if self.search_model and isinstance(ads := one.ads.searchable, PreparedAds):
                before = pasts and pasts.take(one.places)
                chances[:, one.places] = self.search_model.chances(ads, own, before)
            else:
                seen = self.ad_model.position.chance_seen(own.position)
                chances[0, one.places] = seen * one.ads.adjusted_ctr[one.rows]
        return chances


def _latest_rows(ads: RatedAds) -> Mapping[str | None, int]:
    """Of two ads with one id, the later counts, as in a file."""
    return {one: row for row, one in enumerate(ads.names["job_id"].to_pylist())}
