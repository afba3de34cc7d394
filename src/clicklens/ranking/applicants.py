"""What each user has applied to, found by a salted hash of the user's id.

Unlike a user's history, this needs no user model, and reaches back before the window.
"""

from dataclasses import dataclass, field

import numpy as np

from clicklens.ctr.arrays import Ints
from clicklens.ctr.packing import storable
from clicklens.ctr.search.users.histories import user_key
from clicklens.ctr.text.words import Keys


@storable("applicants")
@dataclass(frozen=True)
class Applicants:
    salt: str
    users: Keys
    """That of each application, sorted."""
    identities: Ints
    """2 x applications, as in `AdKeys`."""
    later: "Applicants | None" = field(default=None, metadata={"stored": False})
    """What a refresh has added."""

    def of_user(self, user_id: str) -> Ints:
        key = np.uint64(user_key(self.salt, user_id))
        own = slice(self.users.searchsorted(key), self.users.searchsorted(key, "right"))
        found = self.identities[:, own]
        return np.hstack([found, self.later.of_user(user_id)]) if self.later else found
