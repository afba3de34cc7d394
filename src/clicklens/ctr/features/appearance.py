"""How a title or a description looks, whatever it says."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.marks import MARKS
from clicklens.settings.ctr import FeatureSettings

_COUNTS = ("length in words", *MARKS)
_RATIOS = {
    "word length": ("letters", "length in words"),
    "share of capitals": ("capitals", "letters"),
    "share of capitalised words": ("capitalised words", "length in words"),
}
_PARTS, _WHOLES = np.array([list(map(_COUNTS.index, pair)) for pair in _RATIOS.values()]).T


@storable("appearance")
@dataclass(frozen=True)
class Appearance:
    field: str

    @property
    def names(self) -> list[str]:
        return [f"{self.field} {name}" for name in (*_COUNTS, *_RATIOS)]

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        field = jobs.field(self.field)
        counts = np.concatenate([field.text.lengths[:, None], field.marks], axis=1, dtype=float)
        ratios = ratio(counts.take(_PARTS, axis=1), counts.take(_WHOLES, axis=1))
        return np.concatenate([counts, ratios], axis=1)


def learn(field: str, jobs: Jobs, settings: FeatureSettings) -> Continuous | None:
    if not settings.appearance:
        return None
    require_text(jobs, field)
    return Continuous.learn(f"{field} appearance", Appearance(field), jobs)
