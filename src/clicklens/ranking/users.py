"""What is known of the users who search: from the logs, and from the rows of the call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.pasts import APPLIED, Events, Pasts
from clicklens.ctr.search.users.profiles import Profiles
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds

_LONGEST_PAGE = 30 * 60  # seconds


class Recent(NamedTuple):
    """Events that a caller gave. Their `ad` is not filled in: `job_ids` names the ads."""

    job_ids: list[str | None]
    events: Events
    owner: Ints
    """The number of each event's user."""


class Asked(NamedTuple):
    """Views: the number of each one's user, its time, and their ads."""

    viewer: Ints
    shown_at: Floats
    shown: Sequence[Selection] = ()


def pasts_of(
    index: AdIndex,
    histories: Histories | None,
    given: RatedAds | None,
    user_ids: Sequence[str],
    recent: Recent | None,
    asked: Asked,
    published_until: float,
) -> Pasts | None:
    """The past of each view. User number n has the id `user_ids[n]`, which is empty if unknown.

    A recent event or a view from before `published_until` may be among the stored events. Such an
    event counts once, and such a view sees only what came before its page.
    """
    viewer, shown_at, shown = asked
    parts = [histories.of_users(user_ids)] if histories and any(user_ids) else []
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
    if stored and shown_at.min(initial=np.inf) < published_until:
        ad = np.zeros(len(viewer), known.keys.dtype)
        for one in shown:
            ad[one.places] = _profiles(one.ads, one.rows).keys[:, 0]
        views = np.flatnonzero(events.kind[:stored] != APPLIED)
        logged = np.column_stack([owner, known.keys[events.ad, 0]])[views], events.time[views]
        start = _page_starts(*logged, np.column_stack([viewer, ad]), shown_at)
        shown_at = np.where(shown_at < published_until, np.fmin(start, shown_at), shown_at)
    if stored and recent and recent.events.time.min() < published_until:
        what = np.column_stack([owner, known.keys[events.ad, 0], events.kind])
        # A stored application has its own time, and a caller's row has that of the view.
        when = np.where(events.kind == APPLIED, 0, events.time)
        is_new = np.isnan(_page_starts(what[:stored], when[:stored], what, when))
        is_kept = is_new | (events.time >= published_until) | (np.arange(len(events)) < stored)
        events, owner = events.take(is_kept), owner[is_kept]
    return Pasts.of(events, known, owner, viewer, shown_at)


def _profiles(ads: RatedAds, rows: Ints) -> Profiles:
    assert isinstance(ads.searchable, PreparedAds) and ads.searchable.profiles
    return ads.searchable.profiles.take(rows)


def _page_starts(stored: Ints, starts: Floats | Ints, asked: Ints, times: Floats) -> Floats:
    """For each row of `asked`, the time of the equal row of `stored` that it may be, or NaN.

    A stored view has the time at which its page began, rounded up. Its log may give a later one.
    """
    group = np.unique(np.vstack([stored, asked]), axis=0, return_inverse=True)[1]
    # Complex numbers sort by their real part, and then by their imaginary part.
    known, own = np.sort(np.append(-1, group[: len(stored)] + 1j * starts)), group[len(stored) :]
    latest = known[known.searchsorted(own + 1j * np.ceil(times), "right") - 1]
    is_same = (latest.real == own) & (times - latest.imag <= _LONGEST_PAGE)
    return np.where(is_same, latest.imag, np.nan)
