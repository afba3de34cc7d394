"""Ads with all of their score that does not depend on the search, and finding them by id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import ctr_of
from clicklens.ctr.ad.model.posterior import Posterior
from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.index import FIELDS, WordIndex
from clicklens.ctr.search.matching.keys import find, keys_of
from clicklens.ctr.search.model.factor import Step
from clicklens.ctr.search.model.features import posting_days
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.text.words import Keys
from clicklens.ranking.demand import Listings


@storable("rated_ads")
@dataclass(frozen=True)
class RatedAds:
    names: pa.Table
    """`job_id` and `title`."""
    bid: Floats
    """0 for an ad without one."""
    is_active: Mask
    adjusted_ctr: Floats
    evidence: Floats
    """The weight of `adjusted_ctr` in views: the sum of its Beta posterior's parameters."""
    searchable: PreparedAds | WordIndex
    """Prepared by the search model, or only indexed where there is none."""
    jobs: Jobs | None = None
    """The words and `columns_read` of each ad, so that it can be scored again after an edit."""
    listings: Listings | None = None
    """Stored with the board's ads. `AdIndex.listings` gives those of any ads."""

    @classmethod
    def of(
        cls,
        jobs: Jobs,
        parts: Floats,
        record: Counts,
        is_active: Mask,
        models: tuple[AdModel, SearchModel | None],
    ) -> "RatedAds":
        """`parts` are those of the ad model's logits."""
        ad_model, search_model = models
        posterior = ad_model.update(ctr_of(ad_model, parts), record)
        return cls(
            pa.table({"job_id": jobs.ids, "title": jobs.titles}).combine_chunks(),
            bids_of(jobs),
            is_active,
            posterior.mean,
            posterior.a + posterior.b,
            search_model.prepare(jobs, parts) if search_model else WordIndex.of(jobs),
            Jobs(pa.table({name: jobs.column(name) for name in columns_read(*models)}), jobs.texts),
        )

    def __len__(self) -> int:
        return len(self.bid)

    def stepped(self, step: Step | None) -> "RatedAds":
        """The same ads, with their chance of a click moved by the step."""
        if step is None or isinstance(ads := self.searchable, WordIndex):
            return self
        terms = [replace(ads.terms[0], step=step), *ads.terms[1:]]
        return replace(self, searchable=replace(ads, terms=terms))

    def posted_on(self, day: int, is_new: Mask) -> "RatedAds":
        """The same ads, of which the new ones without a date of posting are of that day."""
        if isinstance(ads := self.searchable, WordIndex) or not self.jobs:
            return self
        posted = ads.described.posted
        is_guess = is_new & np.isnan(posting_days(self.jobs)) & ~np.isnan(posted)
        described = replace(ads.described, posted=np.where(is_guess, day, posted))
        return replace(self, searchable=replace(ads, described=described))

    @property
    def index(self) -> WordIndex:
        return self.searchable if isinstance(self.searchable, WordIndex) else self.searchable.index

    def posterior(self, rows: Ints) -> Posterior:
        mean, evidence = self.adjusted_ctr[rows], self.evidence[rows]
        return Posterior(mean * evidence, (1 - mean) * evidence)


@storable("id_index")
@dataclass(frozen=True)
class IdIndex:
    """Arrays, unlike a dict, take no time to load and are shared between processes."""

    keys: Keys
    rows: Ints

    @classmethod
    def of(cls, ids: Sequence[str]) -> "IdIndex":
        keys = keys_of("job", [*ids, ""])  # `find` needs a key, even on an empty board
        order = keys.argsort()
        return cls(keys[order], np.where(order < len(ids), order, -1).astype(np.int32))

    def find(self, ids: Sequence[str | None]) -> Ints:
        """Each id's row, or -1."""
        return self.rows_of(keys_of_ids(ids))

    def rows_of(self, keys: Keys) -> Ints:
        places, is_known = find(self.keys, keys)
        return np.where(is_known, self.rows[places], -1)


def keys_of_ids(ids: Sequence[str | None]) -> Keys:
    return keys_of("job", [one or "" for one in ids])


def columns_read(ad_model: AdModel, search_model: SearchModel | None) -> list[str]:
    """Those of a jobs file that ranking an ad takes, beside the title and the description."""
    names = [*ad_model.features.columns_read, *(search_model.columns_read if search_model else ())]
    return [n for n in dict.fromkeys(["job_id", "bid", *FIELDS[2:], *names]) if n != "description"]


def bids_of(jobs: Jobs) -> Floats:
    """0 for a job without a bid."""
    bids: Floats = jobs.column("bid").cast(pa.float64()).fill_null(0).to_numpy()
    return bids
