"""The user model: how a user's past moves each factor's logit. With no past, it moves nothing."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.packing import storable
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.users.measures import measures_of, with_logit
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import Profiler, Profiles

TASTE, SEEN = PERSONAL_PARTS = "the user's taste", "shown to the user before"


@storable("user_model")
@dataclass(frozen=True)
class UserModel:
    profiler: Profiler
    weights: list[Floats]
    """For each factor: a weight for each measure, and then an intercept."""

    def moves(
        self, ads: Profiles, pasts: Pasts, position: PositionCurve, logits: list[Floats]
    ) -> list[dict[str, Floats]]:
        measures, groups = measures_of(ads, pasts, position)
        moves = []
        for weights, logit in zip(self.weights, logits, strict=True):
            columns, group = with_logit(measures, groups, logit)
            is_seen = group % 40 == 1
            taste, seen = np.einsum("ki,in->kn", weights[:-1] * [~is_seen, is_seen], columns)
            moves.append(
                {TASTE: (taste + weights[-1]) * pasts.is_known, SEEN: seen * pasts.is_known}
            )
        return moves
