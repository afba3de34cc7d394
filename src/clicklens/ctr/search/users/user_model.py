"""The user model: how a user's past moves each factor's logit. With no past, it moves nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        from clicklens.ctr.search.users.tallies import weighted  # which loads numba

        measures, moves = Measures.like(ads), []
        values, is_known = measures.of(ads, pasts, position), pasts.is_known
        for weights, (logit, fit) in zip(self.weights, logits, strict=True):
            taste, seen = weighted(values, measures.is_of_same_ad, weights, logit, fit, is_known)
            moves.append({TASTE: taste, SEEN: seen})
        return moves
