"""What a feature group is, and what it may learn from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse
from clicklens.ctr.data.folds import Folds
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.window import Window
from clicklens.ctr.entries import Entries

EVEN_SIGMA = 0.15
"""The starting value for the deviation of each group's part of the logit."""


class MissingDataError(Exception):
    """The logs lack what a group needs. The group is left out, and the run gives this reason."""


@dataclass(frozen=True)
class TrainingJobs:
    """What a group learns from.

    Click rates are measured on all of these jobs. Vocabularies and scales come from those that
    passed the filter.
    """

    window: Window
    folds: Folds
    exposure: Floats
    """Each job's views, weighted by position and by the overall level on their days."""
    weights: Floats
    """How much one view of each job counts: less for a job with many views."""
    overdispersion: float = 0.0
    """The correlation between two views of a job, from which `weights` come."""

    @cached_property
    def kept(self) -> Jobs:
        return self.window.jobs.take(np.flatnonzero(self.window.is_kept))

    @property
    def kept_folds(self) -> Ints:
        return self.folds.of_job[self.window.is_kept]


def require_text(jobs: Jobs, field: str) -> None:
    if not len(jobs.field(field).text.tokens):
        raise MissingDataError(f"the jobs have no {'title' if field == 'title' else 'description'}")


@dataclass(frozen=True)
class Contributions:
    """Jobs x labels: each label's part in each job's logit."""

    labels: list[str]
    values: Sparse


class Group(Protocol):
    """Fitted features that share a penalty. One object serves training and scoring."""

    @property
    def name(self) -> str: ...

    @property
    def sigma(self) -> float:
        """The prior deviation of a weight: `EVEN_SIGMA` over the length of a typical row."""

    @property
    def columns(self) -> list[str]: ...

    def transform(self, jobs: Jobs, folds: Ints) -> Floats | Sparse:
        """Jobs x columns. `folds` holds a training job's fold, and `EVERY_FOLD` for any other."""

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        """`transform(...) @ coef`, split into parts that a person can name."""


class SparseGroup(ABC):
    """A group whose columns are nearly all zero for any one job."""

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @abstractmethod
    def entries(self, jobs: Jobs) -> Entries: ...

    def transform(self, jobs: Jobs, folds: Ints) -> Sparse:
        return self.entries(jobs).matrix()

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        return Contributions(self.columns, self.transform(jobs, folds) @ sparse.diags_array(coef))
