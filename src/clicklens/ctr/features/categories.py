"""One-hot columns for the industry, the state, and any other column that the settings name."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import Contributions, MissingDataError
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Vocabulary

_SIGMA = 0.15


@storable("category_group", alias="Category")
@dataclass(frozen=True)
class Category:
    name: str
    sigma: float
    values: list[str]

    @property
    def columns(self) -> list[str]:
        return [f"{self.name} is “{value}”" for value in self.values]

    def transform(self, jobs: Jobs, folds: Ints) -> Sparse:
        return one_hot(jobs, self.name, self.values)

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        return Contributions.by_column(self.columns, self.transform(jobs, folds), coef)


def one_hot(jobs: Jobs, column: str, values: list[str]) -> Sparse:
    """Jobs x values. A job with another value, or none, has an empty row."""
    numbers, own_values = jobs.category(column)
    known = Vocabulary([value.lower() for value in values])
    slots = np.append(known.find([value.lower() for value in own_values]), np.int32(-1))[numbers]
    rows = np.flatnonzero(slots >= 0).astype(np.int32)
    cells = (np.ones(len(rows), np.float32), (rows, slots[rows]))
    return sparse.csr_array(cells, shape=(len(jobs), len(values)))


def known_values(jobs: Jobs, column: str) -> list[str]:
    _, values = jobs.category(column)
    if not values:
        raise MissingDataError(f"the jobs have no {column}")
    return values


def learn(column: str, jobs: Jobs) -> Category:
    values = known_values(jobs, column)
    uses = one_hot(jobs, column, values).sum(axis=0)
    values = [value for value, n in zip(values, uses, strict=True) if 2 <= n < len(jobs)]
    if not values:
        raise MissingDataError(f"no {column} sets some jobs apart from the others")
    return Category(column, _SIGMA, values)
