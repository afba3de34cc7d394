"""What every recommender is: a dataclass of arrays that can be fitted, and can score users."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
from numba import prange

from clicklens.progress import Progress, no_progress
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.threads import parallel_kernel

Model = TypeVar("Model", bound="Recommender", covariant=True)
Curve = list[tuple[int, float]]
"""A figure, such as the validation error, by sweep."""


class StepsAside(Exception):
    """The model cannot take these ratings. The message says why, and the other models go on."""


@dataclass(frozen=True)
class Training:
    """All that a model may learn from. It never sees a test rating."""

    ratings: RatingMatrix
    validation: RatingMatrix | None = None
    """Given in a trial, and None in the final fit, whose `ratings` include it."""
    seed: int = 0
    progress: Progress = no_progress
    settings_of: Mapping[str, Any] = field(default_factory=dict)
    """The settings of the models that this one `builds_on`."""


@dataclass(frozen=True)
class Fit(Generic[Model]):
    model: Model
    chosen: dict[str, Any] = field(default_factory=dict)
    """Settings picked on the validation ratings, for the final fit to use."""
    curves: dict[str, Curve] = field(default_factory=dict)
    facts: dict[str, float] = field(default_factory=dict)


class Recommender(ABC):
    """Subclasses are dataclasses whose fields are arrays: those are what is stored."""

    summary: ClassVar[str]
    family: ClassVar[Literal["Poisson", "Gaussian", "hybrid", "control"]]
    code_version: ClassVar[int] = 1
    """Raise it when a change gives different scores, so that stored fits are not reused."""
    predicts_stars: ClassVar[bool] = True
    """Whether a score is on the scale of the ratings, so that RMSE means something."""
    validates: ClassVar[bool] = False
    """Whether `fit` chooses anything on validation, and so needs a trial before the final fit."""
    builds_on: ClassVar[Sequence[str]] = ()
    goal: ClassVar[Literal["ranking", "order", "rmse"]] = "ranking"
    search: ClassVar[Mapping[str, Sequence[float]]] = {}
    """The values that tuning may try for each setting, in pursuit of the `goal`."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, settings: Any) -> Fit[Self]:
        """Learn from the ratings. `settings` is the section with the model's name, if any."""

    @abstractmethod
    def scores(self, users: Integers) -> Floats:
        """A new array of finite scores, a row per given user and a column per item."""


@dataclass(frozen=True)
class Factorization(Recommender):
    """A score is the inner product of a user's factors and an item's."""

    user_factors: Floats
    item_factors: Floats

    def scores(self, users: Integers) -> Floats:
        return self.user_factors[users] @ self.item_factors.T


def average_if_cold(factors: Floats, ratings_per_row: Integers) -> Floats:
    """The factors in single precision, with the mean row for those that have no rating."""
    filled = np.array(factors, np.float32, order="C")
    filled[ratings_per_row == 0] = filled[ratings_per_row > 0].mean(axis=0)
    return filled


def predict(cells: RatingMatrix, user_factors: Floats, item_factors: Floats) -> Floats:
    """The inner products at the given cells alone."""
    left, right = (np.ascontiguousarray(f, np.float32) for f in (user_factors, item_factors))
    products = np.empty(len(cells))
    _multiply_at(cells.by_user, left, right, products)
    return products


@parallel_kernel
def _multiply_at(rows: Any, left: Floats, right: Floats, products: Floats) -> None:
    starts, columns, _, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            for cell in range(starts[row], starts[row + 1]):
                column, total = columns[cell], np.float32(0)
                for k in range(left.shape[1]):
                    total += left[row, k] * right[column, k]
                products[cell] = total
