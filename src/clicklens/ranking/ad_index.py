"""The models and the board's ads in one object, which needs nothing else to answer a search.

Ads lie in layers, and an upper one hides the ads of the same ids below it: first those that were
given with the call, then those that a refresh found changed, and then the board as the run saw it.
An id that is in none is scored as an ad without text, attributes or record.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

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
from clicklens.ranking.ads import IdIndex, RatedAds, keys_of_ids
from clicklens.ranking.demand import Listings, Traffic
from clicklens.ranking.overlay import Overlay
from clicklens.ranking.relevance import Relevance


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
    day: int
    """The ordinal of the window's last day, or of the models' if that is later."""
    board: RatedAds
    """Every job of the window, closed ones too, in id order."""
    unknown: RatedAds
    ids: IdIndex
    record: Counts
    """The board's views and clicks by position, and an empty last row."""
    relevance: Relevance
    traffic: Traffic | None = None
    """None in a copy of a ranker that an earlier release made."""
    overlay: Overlay | None = field(default=None, metadata={"stored": False})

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
            counts.with_empty_row(),
            Relevance.learn(jobs, board.index, window.is_active),
            traffic,
        )

    def under(self, overlay: Overlay) -> "AdIndex":
        return replace(self, board=overlay.update(self.board, 0), overlay=overlay)

    @cached_property
    def layers(self) -> list[RatedAds]:
        """The board, and then any ads of the overlay. No id is active in both."""
        if self.overlay and self.overlay.ads:
            return [self.board, self.overlay.update(self.overlay.ads, len(self.board))]
        return [self.board]

    @property
    def job_ids(self) -> pa.ChunkedArray:
        """Those of the `layers`, one after the other."""
        chunks = [chunk for ads in self.layers for chunk in ads.names["job_id"].chunks]
        return pa.chunked_array(chunks, self.board.names["job_id"].type)

    @property
    def board_day(self) -> date:
        """An ad that closes on this day or earlier is closed."""
        return date.fromordinal(max(self.day, self.overlay.day if self.overlay else 0))

    @property
    def next_day(self) -> date:
        """The day of a search that has no time of its own."""
        return max(date.fromordinal(self.day + 1), self.board_day)

    @property
    def context_columns(self) -> list[str]:
        return self.search_model.context_columns if self.search_model else []

    @property
    def knows_applications(self) -> bool:
        return bool(self.search_model and self.search_model.knows_applications)

    def record_of(self, jobs: Jobs) -> Counts:
        return self._record(*self._find(jobs.ids.to_pylist()))

    def rate(self, jobs: Jobs, is_active: Mask) -> RatedAds:
        """New or changed ads. A changed one keeps the record of its id."""
        models, parts = (self.ad_model, self.search_model), logit_parts(self.ad_model, jobs)
        rows, numbers = self._find(jobs.ids.to_pylist())
        ads = RatedAds.of(jobs, parts, self._record(rows, numbers), is_active, models)
        if self.overlay and self.overlay.step:
            step = self.overlay.step.take(numbers)
            step.shift[numbers < 0], step.variance_left[numbers < 0] = 0, 1
            ads = ads.stepped(step)
        return ads.posted_on(self.next_day.toordinal(), rows < 0)

    def require_traffic(self) -> Traffic:
        if self.traffic is None:
            raise ClicklensError("This ranker is too old to make lists. Run, and copy the new one.")
        return self.traffic

    def listings(self, ads: RatedAds) -> Listings:
        """Those that are not stored are computed on first use, since only lists need them."""
        if ads.listings is None:
            traffic = self.require_traffic()
            assert ads.jobs is not None
            rows = self.ids.find(ads.jobs.ids.to_pylist())
            views = self.record.take(rows).views.sum(axis=1)  # the night's, as for the board's ads
            vars(ads)["listings"] = traffic.listings(ads.searchable, ads.jobs, views)
        assert ads.listings
        return ads.listings

    def select(
        self, ids: Sequence[str | None], given: RatedAds | None, after: Ints | None = None
    ) -> list[Selection]:
        """The ads of these ids. Their places come `after` those of some ads, as in `by_number`."""
        (_, numbers), found = self._find(ids), []
        if after is not None:
            numbers = np.concatenate([self._latest(after), numbers])
        is_unknown = numbers < 0
        if given is not None:
            latest = _latest_rows(given)
            own = np.full(len(numbers), -1)
            own[len(own) - len(ids) :] = [latest.get(one, -1) for one in ids]
            numbers, is_unknown = np.where(own < 0, numbers, -1), is_unknown & (own < 0)
            found = _selection(given, own, own >= 0)
        return found + self._in_layers(numbers) + _selection(self.unknown, numbers + 1, is_unknown)

    def by_number(self, numbers: Ints) -> list[Selection]:
        """The latest version of each of these ads, which are numbered as `job_ids` lists them."""
        return self._in_layers(self._latest(numbers))

    def open_ads(self) -> list[Selection]:
        return self._holding([np.ones(len(ads), np.uint8) for ads in self.layers], None)[0]

    def match(self, words: Sequence[str], given: RatedAds | None) -> tuple[list[Selection], int]:
        """The active ads that hold the most of the words, and how many that is."""
        return self._holding([ads.index.held(words) for ads in self._sources(given)], given)

    def idf(self, words: Sequence[str], given: RatedAds | None) -> Floats:
        """Each word's weight in the relevance."""
        return self.relevance.idf(words, *(ads.index for ads in self._sources(given)))

    def _find(self, ids: Sequence[str | None]) -> tuple[Ints, Ints]:
        """Each id's row in the board, and the number of its latest version; -1 if it has none."""
        rows = self.ids.rows_of(keys := keys_of_ids(ids))
        if not (self.overlay and self.overlay.ads):
            return rows, rows
        own = self.overlay.ids.rows_of(keys)
        return rows, np.where(own < 0, rows, own + len(self.board))

    def _latest(self, numbers: Ints) -> Ints:
        return self.overlay.latest[numbers] if self.overlay else numbers

    def _record(self, rows: Ints, numbers: Ints) -> Counts:
        record = self.record.take(rows)
        return record + self.overlay.record.take(numbers) if self.overlay else record

    def _in_layers(self, numbers: Ints) -> list[Selection]:
        found = []
        for ads in self.layers:
            found += _selection(ads, numbers, (numbers >= 0) & (numbers < len(ads)))
            numbers = numbers - len(ads)
        return found

    def _sources(self, given: RatedAds | None) -> list[RatedAds]:
        return self.layers if given is None else [*self.layers, given]

    def _holding(self, words: list[Ints], given: RatedAds | None) -> tuple[list[Selection], int]:
        """`words` counts some words in each ad of each of the `_sources`."""
        pairs = zip(self._sources(given), words, strict=True)
        held = [(ads, counts * ads.is_active) for ads, counts in pairs]
        if given is not None:
            latest = _latest_rows(given)
            for hidden in self.select(list(latest), None):
                for ads, counts in held:
                    if ads is hidden.ads:
                        counts[hidden.rows] = 0
            held[-1][1][~np.isin(np.arange(len(given)), list(latest.values()))] = 0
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


def _selection(ads: RatedAds, rows: Ints, is_in: Mask) -> list[Selection]:
    """One, or none if it would be empty."""
    places = is_in.nonzero()[0]
    return [Selection(ads, rows[places], places)] if len(places) else []


def _latest_rows(ads: RatedAds) -> Mapping[str | None, int]:
    """Of two ads with one id, the later counts, as in a file."""
    return {one: row for row, one in enumerate(ads.names["job_id"].to_pylist())}
