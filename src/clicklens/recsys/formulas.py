"""The metrics, user by user. A user whom a metric cannot judge gets NaN, and is skipped.

Without ties they are trec_eval's. With ties, each is its exact mean over all their orders.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from clicklens.recsys.matrix import Floats, Integers, Mask
from clicklens.recsys.metrics import Metric, Relevant
from clicklens.recsys.ranking import Candidates, Fold, Placement, Places, place_among, rank
from clicklens.recsys.scorer import Scorer

# Keeps sums of squares finite where a file marks a pair with a score like -1e308.
_LARGEST_ERROR = 1e50


def measure(scorer: Scorer, fold: Fold, metrics: Sequence[Metric]) -> list[Floats]:
    """Each metric's value for each user, from one ranking that is no deeper than they need."""
    depth = max((m.k or 0 for m in metrics if m.candidates == "all"), default=0)
    placement = rank(scorer, fold, depth, [m.k or 0 for m in metrics if m.name == "popularity"])
    return [per_user(metric, placement, fold) for metric in metrics]


def figure(scorer: Scorer, fold: Fold, metric: Metric) -> float:
    """One figure for all users: their mean, except that RMSE pools their ratings."""
    (values,) = measure(scorer, fold, [metric])
    is_judged = ~np.isnan(values)
    if not is_judged.any():
        return np.nan
    if metric.name == "rmse":
        weights = fold.held_out.per_user[is_judged]
        return float(np.sqrt(np.average(values[is_judged] ** 2, weights=weights)))
    return float(values[is_judged].mean())


def per_user(metric: Metric, placement: Placement, fold: Fold) -> Floats:
    k = min(metric.k or fold.held_out.shape[1], fold.held_out.shape[1])
    if metric.name == "rmse":
        return rmse(placement.scores, fold)
    if metric.name == "popularity":
        return placement.popularity[metric.k or 0]
    if metric.name == "ndcg":
        return ndcg(placement, fold, metric.candidates, k)
    hits = RelevantItems(placement, fold, metric.candidates, metric.relevant)
    formula = {
        "precision": hits.precision,
        "recall": hits.recall,
        "hit_rate": hits.hit_rate,
        "map": hits.average_precision,
        "mrr": hits.reciprocal_rank,
    }
    return formula[metric.name](k)


def rmse(scores: Floats, fold: Fold) -> Floats:
    """The root of the mean squared difference between score and stars. Scores are not clipped."""
    held_out = fold.held_out
    residuals = np.clip(scores - held_out.stars, -_LARGEST_ERROR, _LARGEST_ERROR)
    squares = np.bincount(held_out.users, residuals**2, held_out.shape[0])
    return np.sqrt(_ratio(squares, held_out.per_user))


def ndcg(placement: Placement, fold: Fold, candidates: Candidates, k: int) -> Floats:
    """Σ (2^stars − 1) / log₂(1 + rank) down to rank k, over the same for the best order."""
    held_out = fold.held_out
    discounts = 1 / np.log2(np.arange(2, k + 2))

    def dcg(places: Places) -> Floats:
        gains = (np.exp2(held_out.stars) - 1) * _sum_over_tie(discounts, places) / places.tied
        return np.bincount(held_out.users, gains, held_out.shape[0]).astype(float)

    best = dcg(place_among(held_out.stars, held_out.users)) * (fold.candidates(candidates) > 0)
    return _ratio(dcg(placement.among[candidates]), best)


class RelevantItems:
    """The places of the held-out items that count as hits, and the metrics that count them."""

    def __init__(
        self, placement: Placement, fold: Fold, candidates: Candidates, relevant: Relevant | None
    ) -> None:
        held_out, places = fold.held_out, placement.among[candidates]
        self._lengths = fold.candidates(candidates)
        is_relevant: Mask = self._lengths[held_out.users] > 0
        if relevant == "top":
            is_relevant &= held_out.stars >= held_out.top
        self._users = held_out.users[is_relevant]
        self._places = Places(places.above[is_relevant], places.tied[is_relevant])
        self._counts = np.bincount(self._users, minlength=len(self._lengths))

    def precision(self, k: int) -> Floats:
        """Hits in the first k, over the length of that list."""
        return _ratio(self._hits(k), np.minimum(k, self._lengths) * (self._counts > 0))

    def recall(self, k: int) -> Floats:
        """Hits in the first k, over the number of relevant items."""
        return _ratio(self._hits(k), self._counts)

    def hit_rate(self, k: int) -> Floats:
        """1 if the first k hold a hit."""
        return self._first_hit(np.ones(k))

    def reciprocal_rank(self, k: int) -> Floats:
        """1 over the rank of the first hit, or 0 if that is beyond k."""
        return self._first_hit(1 / np.arange(1, k + 1))

    def average_precision(self, k: int) -> Floats:
        """The precision at each hit in the first k, summed, over the number of relevant items.

        An item in place j of its tie has j − 1 of the tie before it, each relevant by `density`.
        """
        places, peers = self._places, self._among_themselves
        density = (peers.tied - 1) / np.maximum(places.tied - 1, 1)
        reciprocals = _sum_over_tie(1 / np.arange(1, k + 1), places)
        before_in_tie = _sum_over_tie(np.ones(k), places) - (places.above + 1) * reciprocals
        precisions = ((peers.above + 1) * reciprocals + density * before_in_tie) / places.tied
        return _ratio(self._by_user(precisions), self._counts)

    @cached_property
    def _among_themselves(self) -> Places:
        return place_among(-self._places.above, self._users)

    def _hits(self, k: int) -> Floats:
        return self._by_user(np.clip((k - self._places.above) / self._places.tied, 0, 1))

    def _first_hit(self, worth: Floats) -> Floats:
        """The expected worth of the first hit's rank. It lies in the first tie with any hit."""
        peers = self._among_themselves
        is_first = peers.above == 0
        above, tied = self._places.above[is_first], self._places.tied[is_first]
        hits, worth = peers.tied[is_first], np.append(worth, 0)
        expected, chance_none_yet = np.zeros(len(hits)), np.ones(len(hits))
        for step in range(min(len(worth), tied.max(initial=0))):
            chance = chance_none_yet * hits / np.maximum(tied - step, hits)
            expected += chance * worth[np.minimum(above + step, len(worth) - 1)]
            chance_none_yet -= chance
        values = np.full(len(self._counts), np.nan)
        values[self._users[is_first]] = expected
        return values

    def _by_user(self, values: Floats) -> Floats:
        return np.bincount(self._users, values, len(self._counts)).astype(float)


def _sum_over_tie(by_rank: Floats, places: Places) -> Floats:
    """For each item, the sum of `by_rank` over the ranks that its tie spans."""
    cumulative, depth = np.append(0, np.cumsum(by_rank)), len(by_rank)
    first, last = np.minimum(places.above, depth), np.minimum(places.above + places.tied, depth)
    sums: Floats = cumulative[last] - cumulative[first]
    return sums


def _ratio(numerator: Floats | Integers, denominator: Floats | Integers) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
