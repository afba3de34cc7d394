"""What a comparison of recommenders finds. These are stored as JSON, and the report reads them."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field

from clicklens.documents import Document, Figures
from clicklens.recsys.metrics import Metric, MetricName, Relevant
from clicklens.recsys.models.base import Curve
from clicklens.recsys.ranking import Candidates
from clicklens.settings.recsys import TuningSettings
from clicklens.upgrade.models import UpgradedDocument

LEVEL = 0.95
Setting = int | float | None


class RatingsSummary(UpgradedDocument):
    FILE = "ratings.json"

    ratings: int
    users: int
    items: int
    lowest: float
    highest: float
    notes: list[str]
    reading: dict[str, Any]
    """How the file was read, kept for people to look up."""
    is_implicit: bool
    has_candidates: bool


class SplitSummary(UpgradedDocument):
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
    listed: int
    """The candidates that compete with the held-out items under a protocol that lists them."""
    top_rating: float | None


class TrialResult(Figures):
    settings: dict[str, Setting]
    goal: str
    value: float


TuningState = Literal["tuned", "cut short", "not tuned", "fixed"]


class TuningOutcome(Figures):
    state: TuningState = "fixed"
    """cut short: the budget ended before the search did. fixed: the settings fix every value."""
    trials: int = 0
    work_seconds: float = 0
    """What the trials counted against the budget."""
    edges: list[str] = Field(default_factory=list)
    """The settings whose best value lies at an end of their grid."""
    ranking: float | None = None
    """The NDCG at 10 on validation, with the settings that were kept."""
    rmse: float | None = None
    """Likewise, in stars, for a model that predicts ratings."""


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
    tuning: TuningOutcome = Field(default_factory=TuningOutcome)
    curves: dict[str, Curve] = Field(default_factory=dict)
    facts: dict[str, float] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


def best_on_validation(fits: Mapping[str, FitRecord], *, for_ratings: bool = False) -> str | None:
    """The model to use, for lists by default. No test rating has a say in the choice.

    A user's own model or scores have learned from the validation ratings, so they have no figure.
    """
    outcomes = {name: fit.tuning for name, fit in fits.items() if name != "random"}
    losses = {
        name: figure if for_ratings else -figure
        for name, outcome in outcomes.items()
        if (figure := outcome.rmse if for_ratings else outcome.ranking) is not None
    }
    if losses:
        return min(losses, key=losses.__getitem__)
    return next(iter(fits)) if len(fits) == 1 else None


class ModelEvaluation(Document):
    """The figures of one model that are not means over users."""

    FILE = "evaluation.json"

    coverage: float
    unscored_ratings: int
    withheld: list[Candidates] = Field(default_factory=list)
    """The candidate sets on which a score file is not evaluated, as it leaks the test set."""
    precision_by_length: list[float] = Field(default_factory=list)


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


class ForwardFigure(Figures):
    model: str
    group: str
    """all, little history, or new jobs."""
    users: int
    ndcg: float
    recall: float
    lead_low: float
    lead_high: float
    """The interval of the NDCG of the board's own lists, less this model's."""


class Forward(Document):
    """Lists of open jobs, judged by the clicks from `first_day` on."""

    FILE = "forward.json"

    first_day: date
    length: int = 0
    open_jobs: int = 0
    figures: list[ForwardFigure] = Field(default_factory=list)
    reason: str | None = None
    """Why there are no figures."""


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
    metrics: list[Metric]
    blind: list[Metric]
    """The metrics on which every order of these test ratings scores alike."""
    tuning: TuningSettings
    forward: Forward | None = None
    is_of_board: bool = False
    """True if the data is the board's own clicks."""
    error_of_average: float | None = None
    """The RMSE of always guessing the mean rating."""


class ListedItem(Figures):
    item: str
    title: str | None
    score: float
    test_rating: None = None
    """A list holds nothing that its user has rated."""


class RecsysOutcome(Figures):
    """What the flow returns, and `clicklens recsys --json` prints."""

    conclusion: list[str]
    report: str
    version: str
    """Of the comparison, for `load_recommender`."""
    headline: list[Metric]
    split: SplitSummary
    fit_seconds: dict[str, float]
    settings: dict[str, dict[str, Setting]]
    tuning: dict[str, TuningOutcome]
    coverage: dict[str, float]
    stepped_aside: dict[str, str]
    results: list[MetricResult]
    cold_results: list[MetricResult]
    differences: list[PairedDifference]
    top: dict[str, list[ListedItem]] | None = None
    forward: Forward | None = None

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude={n for n in ("top", "forward") if getattr(self, n) is None})
