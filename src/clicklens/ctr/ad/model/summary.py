"""What a reader wants to know of a model, without loading it."""

from datetime import date
from typing import TYPE_CHECKING, Self

import numpy as np

from clicklens.documents import Figures
from clicklens.upgrade.models import UpgradedDocument

if TYPE_CHECKING:
    from clicklens.ctr.ad.model.ad_model import AdModel
    from clicklens.ctr.features.review import ColumnReview

_POSITION_NOTES = {
    "not logged": "The logs do not say where on the page an ad stood, so an ad that is often "
    "shown near the top looks better than it is. Log each view's position.",
    "unidentified": "Too few clicked ads were shown at more than one position to tell a good "
    "position from a good ad, so every view counts as seen. position.curve can supply the curve.",
}


class GroupSummary(Figures):
    name: str
    features: int
    nonzero_weights: int
    sigma: float | None = None


class PositionSummary(Figures):
    source: str
    seen: list[float]


class LevelSummary(Figures):
    first_day: date
    shifts: list[float]


class ModelSummary(UpgradedDocument):
    FILE = "summary.json"

    day: date
    """The last day of the window that the model learned from."""
    window_days: int
    jobs: int
    overall_rate: float
    intercept: float
    strength: float
    groups: list[GroupSummary]
    position: PositionSummary
    level: LevelSummary
    notes: list[str]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, model: "AdModel", review: "ColumnReview", day: date, window_days: int) -> Self:
        owner, level, curve = model.features.column_groups(), model.level, model.position
        groups = [
            GroupSummary(
                name=group.name,
                features=int((owner == at).sum()),
                nonzero_weights=int(np.count_nonzero(model.coef[owner == at])),
                sigma=group.sigma,
            )
            for at, group in enumerate(model.features.groups)
        ]
        return cls(
            day=day,
            window_days=window_days,
            jobs=len(model.trained_on),
            overall_rate=model.overall_rate,
            intercept=model.intercept,
            strength=model.strength,
            groups=groups,
            position=PositionSummary(source=curve.source, seen=curve.seen.tolist()),
            level=LevelSummary(
                first_day=date.fromordinal(level.first_day), shifts=level.shifts.tolist()
            ),
            notes=[*_notes(model), *review.notes],
            warnings=tuple(review.warnings),
        )


def _notes(model: "AdModel") -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for group, reason in model.features.left_out.items():
        by_reason.setdefault(reason, []).append(group)
    notes = [
        f"The model does without {', '.join(groups)}, because {why}."
        for why, groups in by_reason.items()
    ]
    if model.position.source in _POSITION_NOTES:
        notes.append(_POSITION_NOTES[model.position.source])
    return notes
