"""A comparison's figures, looked up by model and metric, and the metrics in words."""

from typing import NamedTuple

from clicklens.recsys.metrics import HIT_METRICS, NDCG, RMSE, Metric, Relevant
from clicklens.recsys.models import MODELS
from clicklens.recsys.ranking import Candidates
from clicklens.recsys.results import MetricResult, PairedDifference, Study, best_on_validation

_METRICS = {
    "precision": "Precision",
    "recall": "Recall",
    "hit_rate": "Hit rate",
    "map": "MAP",
    "mrr": "MRR",
    "ndcg": "NDCG",
    "popularity": "Popularity bias",
    "rmse": "RMSE",
}


class Words(NamedTuple):
    """What the data is about."""

    item: str
    rating: str
    rate: str
    rated: str


class Results:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.ratings, self.split, self.models = study.ratings, study.split, study.models
        self.words = Words("item", "rating", "rate", "rated")
        if study.is_of_board:
            self.words = Words("job", "click", "click", "clicked")
        elif self.ratings.is_implicit:
            self.words = Words("item", "interaction", "choose", "chosen")
        both_ways = (way for row in study.differences for way in (row, -row))
        self._differences = {(row.of, row.model, row.other): row for row in both_ways}
        self.cutoffs = sorted({metric.k for metric in study.metrics if metric.k})
        self.long = max(
            (k for k in self.cutoffs if 2 * k <= self.ratings.items), default=self.cutoffs[0]
        )
        """The longest judged list that leaves out at least half of the catalogue."""
        self.short = min(self.cutoffs, key=lambda k: abs(k - 10))
        self.liked: Relevant = "any" if self.ratings.is_implicit else "top"
        self.finding = Metric("precision", "all", self.liked, self.long)

    @property
    def headline(self) -> list[Metric]:
        """The few metrics that the command prints."""
        listed = (
            Metric("hit_rate", "listed", "any", self.short),
            Metric("ndcg", "listed", k=self.short),
        )
        grades: tuple[Relevant, ...] = ("top", "any")
        wanted = [
            *listed,
            *(m for grade in grades for m in self.precision_and_recall("all", grade, self.long)),
            Metric("ndcg", "all", k=self.short),
            NDCG,
            RMSE,
        ]
        return [metric for metric in wanted if metric in self.study.metrics]

    def precision_and_recall(self, among: Candidates, relevant: Relevant, k: int) -> list[Metric]:
        pair = (Metric(name, among, relevant, k) for name in HIT_METRICS[:2])
        return [metric for metric in pair if metric in self.study.metrics]

    def on(self, metric: Metric, *, cold: bool = False) -> dict[str, MetricResult]:
        """The result of each model that has the metric, the best first."""
        rows = self.study.cold_results if cold else self.study.results
        matching = (row for row in rows if row.metric == metric.name and row.of == metric)
        return {row.model: row for row in sorted(matching, key=lambda r: -metric.sign * r.value)}

    def chosen(self, *, for_ratings: bool = False) -> str | None:
        fits = {name: model.fit for name, model in self.models.items()}
        return best_on_validation(fits, for_ratings=for_ratings)

    def is_blind(self, metric: Metric) -> bool:
        return metric in self.study.blind

    def difference(self, metric: Metric, model: str, other: str) -> PairedDifference | None:
        return self._differences.get((metric, model, other))

    def beats(self, metric: Metric, model: str, other: str) -> bool:
        difference = self.difference(metric, model, other)
        return bool(difference and difference.is_sure and metric.sign * difference.value > 0)

    def relevance(self, relevant: Relevant | None) -> str:
        if relevant != "top":
            return f"any {self.words.rating}"
        lowest = self.split.top_rating
        return f"rated {self.ratings.highest:g}" if lowest is None else f"rated {lowest:g} or more"

    def label(self, metric: Metric) -> str:
        """Such as `Precision at 100 over all items (rated 5)`."""
        is_graded = metric.relevant and not self.ratings.is_implicit
        relevant = f" ({self.relevance(metric.relevant)})" if is_graded else ""
        return f"{short_label(metric)} over {metric.candidates} {self.words.item}s{relevant}"

    def explain(self, model: str) -> str:
        """What the model does. A summary of the form "full name, which does" loses the name."""
        summary = MODELS[model].summary if model in MODELS else self.models[model].fit.summary
        return summary.split(", which ", 1)[-1]

    def introduce(self, model: str) -> str:
        return f"{model} ({self.explain(model)})"


def short_label(metric: Metric) -> str:
    return _METRICS[metric.name] + (f" at {metric.k}" if metric.k else "")
