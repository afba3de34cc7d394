"""What a comparison of recommenders finds. These are stored as JSON, and the report reads them."""

from typing import Any, Self

from pydantic import Field

from clicklens.documents import Document, Figures
from clicklens.recsys.metrics import Candidates, Metric, MetricName, Relevant
from clicklens.recsys.models.base import Curve

LEVEL = 0.95
Setting = int | float | None


class RatingsSummary(Document):
    FILE = "ratings.json"

    ratings: int
    users: int
    items: int
    lowest: float
    highest: float
    notes: list[str]
    reading: dict[str, Any] = Field(default_factory=dict)
    """How the file was read, kept for people to look up."""


class SplitSummary(Document):
    """The sizes of the parts. A user or item is cold if it is tested but has no known rating."""

    FILE = "split.json"

    method: str
    train: int
    validation: int
    test: int
    tested_users: int
    cold_users: int
    cold_user_ratings: int
    cold_items: int
    cold_item_ratings: int
    repeats: int = 1


class TrialResult(Figures):
    settings: dict[str, Setting]
    goal: str
    value: float


class FitRecord(Document):
    """How a model was fitted, or how a file of scores was read."""

    FILE = "model.json"

    family: str
    summary: str
    predicts_stars: bool
    seconds: float | None = None
    """The time of the trials and the final fit."""
    settings: dict[str, Setting] = Field(default_factory=dict)
    trials: list[TrialResult] = Field(default_factory=list)
    curves: dict[str, Curve] = Field(default_factory=dict)
    facts: dict[str, float] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    pairs: int | None = None
    """The number of pairs that a file of scores covers."""


class ModelEvaluation(Document):
    """The figures of one model that are not means over users."""

    FILE = "evaluation.json"

    coverage: float
    unscored_ratings: int


class JudgedModel(Figures):
    fit: FitRecord
    evaluation: ModelEvaluation
    per_user_file: str


class MetricEstimate(Figures):
    """A value of a metric, with its interval."""

    model: str
    metric: MetricName
    candidates: Candidates
    relevant: Relevant | None
    k: int | None
    value: float
    low: float
    high: float

    @property
    def of(self) -> Metric:
        return Metric(self.metric, self.candidates, self.relevant, self.k)


class MetricResult(MetricEstimate):
    spread: float | None
    """The standard deviation between repeated splits."""
    users: int
    skipped: int


class PairedDifference(MetricEstimate):
    """`model` minus `other`. `p` is corrected for all pairs of models on this metric."""

    other: str
    p: float

    @property
    def is_sure(self) -> bool:
        return self.p < 1 - LEVEL and not self.low <= 0 <= self.high

    def __neg__(self) -> Self:
        figures = {"value": -self.value, "low": -self.high, "high": -self.low}
        return self.model_copy(update={"model": self.other, "other": self.model, **figures})

    def __str__(self) -> str:
        return f"{self.value:+z.4f} ({LEVEL:.0%} interval {self.low:+z.4f} to {self.high:+z.4f})"


class Study(Document):
    """All that the report says. With repeated splits, `split` and `models` describe the first."""

    FILE = "comparison.json"

    ratings: RatingsSummary
    split: SplitSummary
    resamples: int
    models: dict[str, JudgedModel]
    results: list[MetricResult]
    cold_results: list[MetricResult]
    differences: list[PairedDifference]


class ListedItem(Figures):
    item: str
    title: str | None
    score: float
    test_rating: float | None


class RecsysOutcome(Figures):
    """What the flow returns, and `clicklens recsys --json` prints."""

    conclusion: list[str]
    report: str
    split: SplitSummary
    fit_seconds: dict[str, float]
    coverage: dict[str, float]
    stepped_aside: dict[str, str]
    results: list[MetricResult]
    cold_results: list[MetricResult]
    differences: list[PairedDifference]
    top: dict[str, list[ListedItem]] | None = None

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude={"top"} if self.top is None else None)
