"""The metrics, user by user, each with its protocol.

A protocol says which items compete (`candidates`: all that the user has not rated, or only the
user's tested ones), which count as hits (`relevant`: the top rating, or any), and where the list
is cut (`k`). A user whom a metric cannot judge gets NaN, and is skipped.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clicklens.recsys.matrix import Floats, RatingMatrix
from clicklens.recsys.ranking import Placement, Places, place_among_tested

MetricName = Literal["precision", "recall", "ndcg", "rmse"]
Candidates = Literal["all", "tested"]
Relevant = Literal["top", "any"]

# Keeps sums of squares finite where a file marks a pair with a score like -1e308.
_LARGEST_ERROR = 1e50


@dataclass(frozen=True)
class Metric:
    name: MetricName
    candidates: Candidates
    relevant: Relevant | None = None
    k: int | None = None

    @property
    def key(self) -> str:
        """A name for a column, such as precision_all_top_100."""
        parts = self.name, self.candidates, self.relevant, self.k
        return "_".join(str(part) for part in parts if part)

    @property
    def sign(self) -> int:
        """1 where higher is better, -1 where lower is."""
        return -1 if self.name == "rmse" else 1


RMSE = Metric("rmse", "tested")
NDCG = Metric("ndcg", "tested")
NDCG_AT_10 = Metric("ndcg", "all", k=10)
TOP_PRECISION = Metric("precision", "all", "top", 100)

# Over tested items with any rating relevant, every order is as good as any other.
METRICS = (
    *(
        Metric(name, candidates, relevant, k)  # type: ignore[arg-type]
        for candidates, relevant in (("all", "top"), ("all", "any"), ("tested", "top"))
        for name in ("precision", "recall")
        for k in (5, 10, 100)
    ),
    NDCG,
    NDCG_AT_10,
    RMSE,
)
HEADLINES = tuple(metric for metric in METRICS if metric.k in (100, None))
"""The metrics on which every pair of models is tested."""


def per_user(metric: Metric, ranking: Placement, held_out: RatingMatrix) -> Floats:
    places = ranking.among_all if metric.candidates == "all" else ranking.among_tested
    if metric.name == "rmse":
        return rmse(ranking.scores, held_out)
    if metric.name == "ndcg":
        return ndcg(places, held_out, metric.k)
    return _precision_or_recall(metric, places, held_out)


def pool(metric: Metric, values: Floats, held_out: RatingMatrix) -> float:
    """One figure for all users: their mean, except that RMSE pools their ratings."""
    is_judged = ~np.isnan(values)
    if not is_judged.any():
        return np.nan
    if metric.name == "rmse":
        squares = values[is_judged] ** 2
        return float(np.sqrt(np.average(squares, weights=held_out.per_user[is_judged])))
    return float(values[is_judged].mean())


def rmse(scores: Floats, held_out: RatingMatrix) -> Floats:
    """The root of the mean squared difference between score and stars. Scores are not clipped."""
    misses = np.clip(scores - held_out.stars, -_LARGEST_ERROR, _LARGEST_ERROR)
    squares = _sum_by_user(misses**2, held_out)
    return np.sqrt(_ratio(squares, held_out.per_user.astype(float)))


def ndcg(places: Places, held_out: RatingMatrix, k: int | None) -> Floats:
    """Σ (2^stars − 1) / log₂(1 + rank) down to rank k, over the same for the best order."""
    ideal = place_among_tested(held_out.stars, held_out)
    return _ratio(_dcg(places, held_out, k), _dcg(ideal, held_out, k))


def _precision_or_recall(metric: Metric, places: Places, held_out: RatingMatrix) -> Floats:
    """Hits in the first k, over the length of that list or over the number of relevant items."""
    k = metric.k or held_out.shape[1]
    threshold = held_out.top if metric.relevant == "top" else -np.inf
    is_relevant = (held_out.stars >= threshold).astype(float)
    chance_listed = np.clip((k - places.above) / places.tied, 0, 1)
    hits = _sum_by_user(is_relevant * chance_listed, held_out)
    relevant = _sum_by_user(is_relevant, held_out)
    if metric.name == "recall":
        return _ratio(hits, relevant)
    return _ratio(hits, np.where(relevant > 0, np.minimum(k, places.candidates), 0.0))


def _dcg(places: Places, held_out: RatingMatrix, k: int | None) -> Floats:
    """Tied items share the discounts of the ranks that they span."""
    depth = k or held_out.shape[1]
    cumulative = np.append(0, np.cumsum(1 / np.log2(np.arange(2, depth + 2))))
    first, last = np.minimum(places.above, depth), np.minimum(places.above + places.tied, depth)
    discount = (cumulative[last] - cumulative[first]) / places.tied
    return _sum_by_user((np.exp2(held_out.stars) - 1) * discount, held_out)


def _sum_by_user(values: Floats, held_out: RatingMatrix) -> Floats:
    return np.bincount(held_out.users, values, held_out.shape[0]).astype(float)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
