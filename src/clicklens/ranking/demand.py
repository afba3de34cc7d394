"""How much a user looks for an ad. In a list that has no query, this stands in for relevance.

    demand = shown x interest

`shown` is how often the board's searches show the ad on a day, over the mean for all open ads.
`interest` is how much more often than others the user is shown such ads, and 1 for a stranger. See
ctr/search/users/interests.py.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask, blocks, in_threads
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ctr.search.users.interests import compared, likeness
from clicklens.ranking.near_copies import AdKeys
from clicklens.threads import one_blas_thread

Searchable = PreparedAds | WordIndex

_SAMPLE_VIEWS, _FURTHER, _POOL, _FEW_ADS = 1024, 512, 10_000, 500


@storable("listings")
@dataclass(frozen=True)
class Listings:
    """All that lists need of some ads, whoever the user is. Each field has a row for each ad."""

    shown: Floats
    usual: Floats
    """The mean likeness of the ad to the board's views."""
    nearest: Ints
    """The row of `Traffic.landmarks` that is most like the ad."""
    keys: AdKeys


@storable("traffic")
@dataclass(frozen=True)
class Traffic:
    """What all of the board's users were shown in the window."""

    days: int
    last_day: int
    daily_views: float
    """How often an average open ad is shown in a day."""
    landmarks: Ints
    """The topics of evenly drawn views, and then of open ads that are like none of those.

    Without a user model, ads have no topics.
    """

    @classmethod
    @one_blas_thread()
    def learn(
        cls, ads: Searchable, views: Floats, is_active: Mask, days: int, last_day: int
    ) -> "Traffic":
        on_show = _days_on_show(ads, views, days, last_day)[is_active].sum()
        marks = (np.arange(_SAMPLE_VIEWS) + 0.5) / _SAMPLE_VIEWS * views.sum()
        rows = views.cumsum().searchsorted(marks[: _SAMPLE_VIEWS * bool(len(views))])
        daily_views = max(views[is_active].sum(), 1) / max(on_show, 1)
        topics, pool = topics_of(ads), np.flatnonzero(is_active)
        pool = topics[pool[:: 1 + len(pool) // _POOL]].astype(np.float32)
        landmarks = topics[rows]
        nearness = likeness(pool, landmarks).max(axis=1, initial=0) + ~pool.any(axis=1)
        for _ in range(_FURTHER * (is_active.sum() > _POOL)):  # a small board needs none
            landmarks = np.vstack([landmarks, pool[nearness.argmin()].astype(np.int8)])
            nearness = np.maximum(nearness, likeness(pool, landmarks[-1:])[:, 0])
        return cls(days, last_day, float(daily_views), landmarks)

    def listings(self, ads: Searchable, jobs: Jobs, views: Floats) -> Listings:
        """Each ad starts with one average day, so a new ad counts as shown as often as any."""
        days = _days_on_show(ads, views, self.days, self.last_day)
        shown = (views / self.daily_views + 1) / (days + 1)
        usual, nearest = np.zeros(len(views), np.float32), np.zeros(len(views), np.uint16)
        topics = topics_of(ads)

        def compare(block: slice) -> None:
            rows = np.arange(block.start, block.stop)
            alike, nearest[block] = compared(topics, rows, self.landmarks, _SAMPLE_VIEWS)
            usual[block] = alike / _SAMPLE_VIEWS

        if self.landmarks.size:
            with one_blas_thread() if len(views) > _FEW_ADS else nullcontext():
                in_threads(compare, blocks(len(views)))
        return Listings(shown.astype(np.float32), usual, nearest, AdKeys.of(jobs))

    @cached_property
    def usual(self) -> Floats:
        """The mean likeness of each landmark to the board's views."""
        usual: Floats = likeness(self.landmarks, self.landmarks[:_SAMPLE_VIEWS]).mean(axis=1)
        return usual


def topics_of(ads: Searchable) -> Ints:
    if isinstance(ads, WordIndex):
        return np.zeros((len(ads), 0), np.int8)
    return ads.profiles.topics if ads.profiles else topics_of(ads.index)


def _days_on_show(ads: Searchable, views: Floats, days: int, last_day: int) -> Floats:
    """An ad of unknown age was there on all the days, unless it has no view."""
    age = np.nan if isinstance(ads, WordIndex) else last_day + 1 - ads.described.posted
    return np.where(np.isnan(age), days * (views > 0), np.clip(age, 0, days))
