"""What users did before some views. A view's past never holds its own moment or a later one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.packing import storable
from clicklens.ctr.search.users.profiles import Profiles

PASSED, CLICKED, APPLIED = range(3)
MOST_EVENTS = 500
"""Of a longer past, only this many of the latest events count."""


@storable("user_events")
@dataclass(frozen=True)
class Events:
    """Views that were passed over or clicked, and applications. Each field has a row for each."""

    ad: Ints
    time: Floats | Ints
    """In seconds since 1970."""
    position: Ints
    """From 1; 0 where it is not known."""
    kind: Ints

    @classmethod
    def concatenate(cls, parts: Sequence["Events"]) -> "Events":
        return cls(*map(np.concatenate, zip(*(one.fields for one in parts), strict=True)))

    @property
    def fields(self) -> tuple[Any, ...]:
        return self.ad, self.time, self.position, self.kind

    def __len__(self) -> int:
        return len(self.ad)

    def take(self, rows: Ints | Mask | slice) -> "Events":
        return Events(*(column[rows] for column in self.fields))


@dataclass(frozen=True)
class Pasts:
    """The past of view i is `events[first[i]:end[i]]`. Each event's ad is a row of `profiles`."""

    events: Events
    profiles: Profiles
    first: Ints
    end: Ints

    @classmethod
    def of(
        cls, events: Events, profiles: Profiles, owner: Ints, viewer: Ints, shown_at: Floats
    ) -> "Pasts":
        """Users are numbered: `owner` has one for each event, and `viewer` one for each view."""
        order = np.lexsort((events.kind, events.position, events.time, owner))
        events, owner = events.take(order), owner[order]
        # Complex numbers sort by their real part, and then by their imaginary part.
        end = np.searchsorted(owner + 1j * events.time, viewer + 1j * shown_at)
        first = np.maximum(np.searchsorted(owner, viewer), end - MOST_EVENTS)
        return cls(events, profiles, first, end)

    def __bool__(self) -> bool:
        return bool(np.count_nonzero(self.is_known))

    @property
    def is_known(self) -> Mask:
        return self.end > self.first

    def take(self, views: Ints | slice) -> "Pasts":
        return Pasts(self.events, self.profiles, self.first[views], self.end[views])
