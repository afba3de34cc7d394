"""The chance that an ad is seen at each position: p(click) = CTR x e(position)."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.placements import Placements
from clicklens.ctr.data.record import DEEPEST_POSITION, Counts, Record
from clicklens.ctr.packing import storable
from clicklens.ctr.position.effects import PositionEffects, estimate_effects
from clicklens.settings.ctr import PositionSettings

_WORST_POWER_ERROR = 0.15  # the logs identify the curve if they fix its power this closely


@storable("position_curve")
@dataclass(frozen=True)
class PositionCurve:
    """`seen[k - 1]` is e(k); deeper positions keep the last value."""

    seen: Floats
    source: str
    """`logs`, `settings`, or why every view counts as seen: `off`, `not logged`, `unidentified`."""

    @classmethod
    def flat(cls, reason: str) -> "PositionCurve":
        return cls(np.ones(1), reason)

    def chance_seen(self, position: Ints) -> Floats:
        """A position of 0, which stands for none, counts as the top."""
        seen: Floats = self.seen[np.minimum(np.maximum(position, 1), len(self.seen)) - 1]
        return np.minimum(seen, 1)

    def exposure(self, counts: Counts) -> Floats:
        """Each job's views, weighted by their chance of being seen."""
        exposure: Floats = counts.views @ self._by_slot()
        return exposure

    def effective_views(self, counts: Counts, rate: float) -> Floats:
        """Clicks, plus the chance for each unclicked view that it was seen all the same."""
        seen = self._by_slot()
        if_unclicked = np.where(seen < 1, ratio(seen * (1 - rate), 1 - seen * rate), 1)
        views: Floats = counts.views @ if_unclicked + counts.clicks @ (1 - if_unclicked)
        return views

    def _by_slot(self) -> Floats:
        positions = np.minimum(np.arange(DEEPEST_POSITION), len(self.seen) - 1)
        return np.concatenate([[1.0], self.seen[positions]])


def learn_position_curve(record: Record, settings: PositionSettings) -> PositionCurve:
    effects = position_effects(record.placements, settings)
    if effects and settings.curve:
        return PositionCurve(np.array(settings.curve) / max(settings.curve), "settings")
    if effects:
        return PositionCurve(np.exp(effects.log_seen).clip(max=1), "logs")
    if not settings.enabled:
        return PositionCurve.flat("off")
    is_logged = record.by_position.views.indices.any()
    return PositionCurve.flat("unidentified" if is_logged else "not logged")


def position_effects(
    placements: Placements | None, settings: PositionSettings
) -> PositionEffects | None:
    """The curve with its errors, or None if it is switched off or the logs do not identify it."""
    if not settings.enabled:
        return None
    if settings.curve:
        return PositionEffects.exactly(settings.curve)
    return estimate_effects(placements.table(), _WORST_POWER_ERROR) if placements else None
