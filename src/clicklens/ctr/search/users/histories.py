"""Each user's latest events, found by a salted hash of the user's id.

This is all that is kept of any one user. No weight of a model belongs to a user.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import md5

import numpy as np

from clicklens.ctr.arrays import Ints
from clicklens.ctr.packing import storable
from clicklens.ctr.search.users.pasts import Events
from clicklens.ctr.text.words import Keys

_WIDEST_ID = 16  # digits, of an id that is padded with zeros


@storable("user_histories")
@dataclass(frozen=True)
class Histories:
    """The events of `users[n]` are `events[starts[n]:starts[n + 1]]`. The users are sorted."""

    salt: str
    users: Keys
    starts: Ints
    events: Events
    later: "Histories | None" = field(default=None, metadata={"stored": False})
    """What a refresh has added."""

    def of_users(self, ids: Sequence[str]) -> tuple[Events, Ints]:
        """These users' events, and for each the place of its user among the `ids`."""
        keys = np.array([user_key(self.salt, one) for one in ids], np.uint64)
        first, end = (
            self.starts[self.users.searchsorted(keys, side)] for side in ("left", "right")
        )
        counts = end - first
        owner = np.arange(len(ids)).repeat(counts)
        events = self.events.take((end - counts.cumsum())[owner] + np.arange(len(owner)))
        if self.later is None:
            return events, owner
        later, their_owner = self.later.of_users(ids)
        return Events.concatenate([events, later]), np.append(owner, their_owner)

    def id_of_number(self, number: str) -> str:
        """The id that pandas read as this number: 007 or 7.0 for 7, unless there is a user 7."""
        padded = map(number.zfill, range(len(number) + 1, _WIDEST_ID + 1))
        return next(filter(self._holds, [number, f"{number}.0", *padded]), number)

    def _holds(self, user_id: str) -> bool:
        key = np.uint64(user_key(self.salt, user_id))
        at = self.users.searchsorted(key)
        is_here = at < len(self.users) and self.users[at] == key
        return bool(is_here or (self.later and self.later._holds(user_id)))


def user_key(salt: str, user_id: str) -> int:
    """The number that the SQL macro md5_64 gives."""
    digest = md5((salt + user_id).encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[8:], "little")
