"""What every recommender is: a dataclass of arrays that can be fitted, and can score users."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.recsys.grid import Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.ranking import Fold
from clicklens.recsys.scorer import Scorer

Model = TypeVar("Model", bound="Recommender", covariant=True)
Curve = list[tuple[int, float]]
"""A figure, such as the validation error, by sweep."""


class UnsuitableDataError(Exception):
    """The model cannot take these ratings. The message says why, and the other models go on."""


@dataclass(frozen=True)
class Training:
    """All that a model may learn from. It never sees a test rating."""

    ratings: RatingMatrix
    validation: Fold | None = None
    """Given in a trial, and None in the final fit, whose `ratings` include it."""
    seed: int = 0
    progress: Progress = no_progress
    settings_of: Mapping[str, Any] = field(default_factory=dict)
    """The tuned settings of the models that this one `builds_on`, if they could be fitted."""


@dataclass(frozen=True)
class Fit(Generic[Model]):
    model: Model
    chosen: dict[str, Any] = field(default_factory=dict)
    """Settings picked on the validation ratings, for the final fit to use."""
    curves: dict[str, Curve] = field(default_factory=dict)
    facts: dict[str, float] = field(default_factory=dict)
    edges: Sequence[str] = ()
    """Those of the `chosen` settings that lie at an end of the values that were tried."""


class Recommender(Scorer):
    """Subclasses are dataclasses whose fields are arrays or recommenders: those are stored."""

    summary: ClassVar[str]
    """What the name stands for, in plain words that fit ratings and clicks alike."""
    family: ClassVar[Literal["Poisson", "Gaussian", "hybrid", "control", "yours"]]
    code_version: ClassVar[int] = 1
    """Raise it when a change gives different scores, so that stored fits are not reused."""
    predicts_stars: ClassVar[bool] = True
    """Whether a score is on the scale of the ratings, so that RMSE means something."""
    validates: ClassVar[bool] = False
    """Whether `fit` chooses anything on validation, and so needs a trial before the final fit."""
    builds_on: ClassVar[Sequence[str]] = ()
    goal: ClassVar[Literal["ranking", "order", "rmse"]] = "ranking"

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, settings: Any) -> Fit[Self]:
        """Learn from the ratings. `settings` is the section with the model's name, if any."""

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        """The values that tuning may try on such ratings. The most important setting is first."""
        return {}

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: Any) -> float:
        """What a fit counts against the tuning budget, estimated from sizes alone.

        The unit is about a nanosecond on two cores. `benchmarks.recsys_flow` checks it.
        """
        return 0

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        """A score for each item, for someone who was not in the ratings and has rated these."""
        raise ClicklensError("This model can score only the users that it was fitted on.")

    def rise_from(self, items: Integers, stars: Floats) -> Floats:
        """What these ratings add to a new user's score for each item."""
        before = self.scores_of_new_user(items[:0], stars[:0])
        return self.scores_of_new_user(items, stars) - before


def require_ratings(ratings: RatingMatrix) -> None:
    """For a model that learns from the rated cells alone."""
    if ratings.is_implicit:
        raise UnsuitableDataError("it needs ratings, and this data has none")
