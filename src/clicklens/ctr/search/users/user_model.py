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
    """For each factor: weights for the measures and `Prediction.reweighted`, and an intercept."""
    interest_prior: float = 1.0
    """The k of interests.py. It moves no chance: only lists without a query use it."""

    def moves(
        self,
        ads: Profiles,
        pasts: Pasts,
        position: PositionCurve,
        logits: Sequence[tuple[Floats, Floats]],
    ) -> list[dict[str, Floats]]:
        """For each factor, given `Prediction.reweighted`: how its logit moves, in two parts."""
        measures, moves = Measures.like(ads), []
        belongs = measures.is_of_same_ad == [[False], [True]]
        by_part = (np.array(self.weights, np.float32)[:, None, :-3] * belongs).reshape(
            -1, belongs.shape[1]
        )
        parts = np.einsum("ki,in->kn", by_part, measures.of(ads, pasts, position))
        is_known = pasts.is_known
        for taste, seen, weights, (logit, fit) in zip(
            parts[::2], parts[1::2], self.weights, logits, strict=True
        ):
            taste = taste + weights[-3] * logit + weights[-2] * fit + weights[-1]
            moves.append({TASTE: taste * is_known, SEEN: seen * is_known})
        return moves
