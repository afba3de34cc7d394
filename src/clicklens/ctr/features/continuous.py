"""Continuous measures as a group: each f enters as f, sign(f) log(1 + |f|) and f squared."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import BLOCK_ROWS, Floats, Ints
from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import EVEN_SIGMA, Contributions, MissingDataError
from clicklens.ctr.packing import storable
from clicklens.threads import lazy_kernel

_FORMS = ("", " (log)", " (squared)")
_CLIP = 5.0


class Measures(Protocol):
    @property
    def names(self) -> list[str]: ...

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        """Jobs x names."""


@storable("continuous_group")
@dataclass(frozen=True)
class Continuous:
    """Measures that are expanded, standardised and clipped.

    `chosen` lists the expanded columns that are neither constant nor a repeat of earlier ones.
    """

    name: str
    sigma: float
    measures: Measures
    chosen: Ints
    mean: Floats
    deviation: Floats

    @classmethod
    def learn(
        cls, name: str, measures: Measures, jobs: Jobs, folds: Ints | None = None
    ) -> "Continuous":
        folds = np.full(len(jobs), EVERY_FOLD) if folds is None else folds
        rows = np.arange(0, len(jobs), max(1, len(jobs) // BLOCK_ROWS))
        sample = jobs if len(rows) == len(jobs) else jobs.take(rows)
        values = np.ascontiguousarray(measures.values(sample, folds[rows]), float)
        every = np.arange(len(_FORMS) * values.shape[1])
        expanded = _expand(values, every, np.zeros(len(every)), np.ones(len(every)), math.inf)
        chosen = _independent_columns(expanded)
        if not len(chosen):
            raise MissingDataError("it is the same for every job")
        expanded, sigma = expanded[:, chosen], EVEN_SIGMA / len(chosen) ** 0.5
        return cls(name, sigma, measures, chosen, expanded.mean(axis=0), expanded.std(axis=0))

    @property
    def columns(self) -> list[str]:
        every = [name + form for form in _FORMS for name in self.measures.names]
        return [every[column] for column in self.chosen]

    def transform(self, jobs: Jobs, folds: Ints) -> Floats:
        values = np.ascontiguousarray(self.measures.values(jobs, folds), float)
        return _expand(values, self.chosen, self.mean, self.deviation, _CLIP).astype(np.float32)

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        names = self.measures.names
        belongs_to = self.chosen[:, None] % len(names) == np.arange(len(names))
        parts = self.transform(jobs, folds) @ (coef[:, None] * belongs_to)
        return Contributions(names, sparse.csr_array(parts))


@lazy_kernel
def _expand(values: Floats, columns: Ints, mean: Floats, deviation: Floats, most: float) -> Floats:
    """These columns of [f, sign(f) log(1 + |f|), f²], standardised, in column-major order."""
    expanded = np.empty((len(columns), len(values)))
    for at, column in enumerate(columns):
        form, measure = divmod(column, values.shape[1])
        for row, f in enumerate(values[:, measure]):
            if form:
                f = math.copysign(math.log1p(abs(f)), f) if form == 1 else f * f
            expanded[at, row] = min(max((f - mean[at]) / deviation[at], -most), most)
    return expanded.T


def _independent_columns(matrix: Floats) -> Ints:
    """The columns that are neither constant nor a linear function of earlier ones."""
    varying = np.flatnonzero(matrix.std(axis=0) > 1e-9 * np.abs(matrix).max(axis=0))
    unexplained = np.atleast_2d(np.corrcoef(matrix[:, varying].T)) if len(varying) else np.eye(0)
    chosen = []
    for at, column in enumerate(varying):
        if unexplained[at, at] > 1e-10:
            chosen.append(column)
            unexplained = (
                unexplained - np.outer(unexplained[at], unexplained[at]) / unexplained[at, at]
            )
    return np.array(chosen, np.int64)
