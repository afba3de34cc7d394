"""What is known of the users who search: from the logs, and from the rows of the call."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.pasts import APPLIED, Events, Pasts
from clicklens.ctr.search.users.profiles import Profiles
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.ads import RatedAds


@dataclass(frozen=True)
class Recent:
    """Events that a caller gave. Their `ad` is not filled in: `job_ids` names the ads."""

    job_ids: list[str | None]
    events: Events
    owner: Ints
    """The number of each event's user."""


def pasts_of(
    index: AdIndex,
    histories: Histories | None,
    given: RatedAds | None,
    user_ids: Sequence[str],
    recent: Recent | None,
    viewer: Ints,
    shown_at: Floats,
) -> Pasts | None:
    """The past of each view. User number n has the id `user_ids[n]`, if the list is that long."""
    parts = [histories.of_users(user_ids)] if histories and user_ids else []
    stored = len(parts[0][0]) if parts else 0
    numbers = parts[0][0].ad if parts else np.zeros(0, int)
    parts += [(recent.events, recent.owner)] if recent else []
    if not (stored or recent):
        return None
    events = Events.concatenate([own for own, _ in parts])
    owner = np.concatenate([own for _, own in parts])
    found = index.select(recent.job_ids if recent else [], given, after=numbers)
    known = Profiles.concatenate([_profiles(one.ads, one.rows) for one in found])
    events.ad[np.concatenate([one.places for one in found])] = np.arange(len(events))
    if stored and recent and recent.events.time.min() <= events.time[:stored].max():
        rows = _without_repeats(events, known, owner, stored)
        events, owner = events.take(rows), owner[rows]
    return Pasts.of(events, known, owner, viewer, shown_at)


def _profiles(ads: RatedAds, rows: Ints) -> Profiles:
    assert isinstance(ads.searchable, PreparedAds) and ads.searchable.profiles
    return ads.searchable.profiles.take(rows)


def _without_repeats(events: Events, profiles: Profiles, owner: Ints, stored: int) -> Ints:
    """A caller cannot know just what has been published, so it may give a stored event again.

    A stored application has its own time, which is later than that of the caller's row: the view's.
    """
    moment = np.where(events.kind == APPLIED, 0, np.ceil(events.time))
    columns = np.column_stack([owner, moment, profiles.keys[events.ad, 0], events.kind])
    which = np.unique(columns, axis=0, return_inverse=True)[1]
    last_stored = np.zeros(len(events))
    np.maximum.at(last_stored, which[:stored], events.time[:stored])
    return np.flatnonzero((np.arange(len(events)) < stored) | (events.time > last_stored[which]))
