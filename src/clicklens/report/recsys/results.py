"""A comparison's figures, looked up by model and metric, and the metrics in words."""

from clicklens.recsys.metrics import Metric
from clicklens.recsys.results import MetricResult, PairedDifference, Study

_METRICS = {"precision": "Precision", "recall": "Recall", "ndcg": "NDCG", "rmse": "RMSE"}


class Results:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.ratings, self.split, self.models = study.ratings, study.split, study.models
        both_ways = (way for row in study.differences for way in (row, -row))
        self._differences = {(row.of, row.model, row.other): row for row in both_ways}

    def on(self, metric: Metric, *, cold: bool = False) -> dict[str, MetricResult]:
        """The result of each model that has the metric, the best first."""
        rows = self.study.cold_results if cold else self.study.results
        matching = (row for row in rows if row.of == metric)
        return {row.model: row for row in sorted(matching, key=lambda r: -metric.sign * r.value)}

    def difference(self, metric: Metric, model: str, other: str) -> PairedDifference | None:
        return self._differences.get((metric, model, other))

    def beats(self, metric: Metric, model: str, other: str) -> bool:
        difference = self.difference(metric, model, other)
        return bool(difference and difference.is_sure and metric.sign * difference.value > 0)

    def relevance(self, metric: Metric) -> str:
        return f"rated {self.ratings.highest:g}" if metric.relevant == "top" else "any rating"

    def label(self, metric: Metric) -> str:
        """Such as `Precision at 100 over all items (rated 5)`."""
        relevant = f" ({self.relevance(metric)})" if metric.relevant else ""
        return f"{short_label(metric)} over {metric.candidates} items{relevant}"


def short_label(metric: Metric) -> str:
    return _METRICS[metric.name] + (f" at {metric.k}" if metric.k else "")
