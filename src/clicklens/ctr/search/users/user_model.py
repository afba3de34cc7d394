"""The user model: how a user's past moves each factor's logit. With no past, it moves nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.packing import storable
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.users.measures import Measures
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import Profiler, Profiles

TASTE, SEEN = PERSONAL_PARTS = "the user's taste", "shown to the user before"


@storable("user_model")
@dataclass(frozen=True)
class UserModel:
    profiler: Profiler
    weights: list[Floats]
    """For each factor: weights for the measures and the impersonal logit, and an intercept."""
    interest_prior: float = 1.0
    """The k of interests.py. It moves no chance: only lists without a query use it."""

    def moves(
        self, ads: Profiles, pasts: Pasts, position: PositionCurve, logits: Sequence[Floats]
    ) -> list[dict[str, Floats]]:
        """For each factor, given its impersonal logits: what to add to them, in two parts."""
        measures, moves = Measures.like(ads), []
        belongs = measures.is_of_same_ad == [[False], [True]]
        by_part = (np.array(self.weights, np.float32)[:, None, :-2] * belongs).reshape(
            -1, belongs.shape[1]
        )
        parts = np.einsum("ki,in->kn", by_part, measures.of(ads, pasts, position))
        is_known = pasts.is_known
        for taste, seen, weights, logit in zip(
            parts[::2], parts[1::2], self.weights, logits, strict=True
        ):
            taste = taste + weights[-2] * logit + weights[-1]
            moves.append({TASTE: taste * is_known, SEEN: seen * is_known})
        return moves
