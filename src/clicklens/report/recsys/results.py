"""A comparison's figures, looked up by model and measure, and the measures in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clicklens.recsys.comparison import LEVEL
from clicklens.recsys.metrics import Measure

_METRICS = {"precision": "Precision", "recall": "Recall", "ndcg": "NDCG", "rmse": "RMSE"}


@dataclass(frozen=True)
class Difference:
    """One model less another."""

    value: float
    low: float
    high: float
    p: float

    @property
    def is_sure(self) -> bool:
        return self.p < 1 - LEVEL and not self.low <= 0 <= self.high

    def __neg__(self) -> "Difference":
        return Difference(-self.value, -self.high, -self.low, self.p)

    def __str__(self) -> str:
        return f"{self.value:+z.4f} ({LEVEL:.0%} interval {self.low:+z.4f} to {self.high:+z.4f})"


class Results:
    def __init__(self, comparison: Mapping[str, Any]) -> None:
        self.document = comparison
        self.ratings, self.split = comparison["ratings"], comparison["split"]
        self.models: Mapping[str, Mapping[str, Any]] = comparison["models"]
        self._differences = {}
        for row in comparison["differences"]:
            difference = Difference(row["value"], row["low"], row["high"], row["p"])
            self._differences[Measure.of(row), row["model"], row["other"]] = difference
            self._differences[Measure.of(row), row["other"], row["model"]] = -difference

    def on(self, measure: Measure, *, cold: bool = False) -> dict[str, Mapping[str, Any]]:
        """The row of each model that has the measure, the best first."""
        rows = self.document["cold_results" if cold else "results"]
        matching = (row for row in rows if Measure.of(row) == measure)
        return {
            row["model"]: row for row in sorted(matching, key=lambda r: -measure.sign * r["value"])
        }

    def difference(self, measure: Measure, model: str, other: str) -> Difference | None:
        return self._differences.get((measure, model, other))

    def beats(self, measure: Measure, model: str, other: str) -> bool:
        difference = self.difference(measure, model, other)
        return bool(difference and difference.is_sure and measure.sign * difference.value > 0)

    def relevance(self, measure: Measure) -> str:
        return f"rated {self.ratings['highest']:g}" if measure.relevant == "top" else "any rating"

    def label(self, measure: Measure) -> str:
        """Such as `Precision at 100 over all items (rated 5)`."""
        relevant = f" ({self.relevance(measure)})" if measure.relevant else ""
        return f"{short_label(measure)} over {measure.candidates} items{relevant}"


def short_label(measure: Measure) -> str:
    return _METRICS[measure.metric] + (f" at {measure.k}" if measure.k else "")
