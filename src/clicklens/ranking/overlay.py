"""What a refresh lays over the night's board: changed ads, closings, and the clicks since.

An ad's *number* is its row in the night's board, or its row in the overlay's `ads` plus the length
of that board.
"""

from dataclasses import dataclass, replace

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.record import Counts
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model.factor import Step
from clicklens.ranking.ads import IdIndex, RatedAds


@storable("overlay")
@dataclass(frozen=True)
class Overlay:
    day: int
    """The ordinal of the day on which the board stands."""
    ads: RatedAds | None
    """Those that are new or edited."""
    ids: IdIndex
    """Of `ads`."""
    latest: Ints
    """For each number, that of the ad's latest version."""
    record: Counts
    """For each number, the views and clicks since the night by position, and an empty last row."""
    is_active: Mask
    """This and the other fields are by number too. A version that is replaced is not active."""
    adjusted_ctr: Floats
    evidence: Floats
    step: Step | None

    def update(self, ads: RatedAds, first: int) -> RatedAds:
        """The ads whose numbers start at `first`, as they stand now. No array is copied."""
        own = slice(first, first + len(ads))
        return replace(
            ads.stepped(self.step and self.step.take(own)),
            is_active=self.is_active[own],
            adjusted_ctr=self.adjusted_ctr[own],
            evidence=self.evidence[own],
        )
