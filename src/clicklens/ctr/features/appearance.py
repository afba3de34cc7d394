"""How a title or a description looks, whatever it says."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import MARKS
from clicklens.settings.ctr import FeatureSettings

_RATIOS = ("word length", "share of capitals", "share of capitalised words")


@storable("appearance", alias="Appearance")
@dataclass(frozen=True)
class Appearance:
    field: str

    @property
    def names(self) -> list[str]:
        return [f"{self.field} {name}" for name in ("length in words", *MARKS, *_RATIOS)]

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        field = jobs.field(self.field)
        words, marks = field.text.lengths, dict(zip(MARKS, field.marks.T, strict=True))
        ratios = (
            ratio(marks["letters"], words),
            ratio(marks["capitals"], marks["letters"]),
            ratio(marks["capitalised words"], words),
        )
        return np.vstack([words, *marks.values(), *ratios]).T


def learn(field: str, jobs: Jobs, settings: FeatureSettings) -> Continuous | None:
    if not settings.appearance:
        return None
    require_text(jobs, field)
    return Continuous.learn(f"{field} appearance", Appearance(field), jobs)
