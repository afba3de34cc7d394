"""One model on one split: every metric for every tested user."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from clicklens.recsys.formulas import RelevantItems, per_user
from clicklens.recsys.metrics import RMSE, Metric, metrics_for
from clicklens.recsys.ranking import Candidates, Fold, Placement, Places, place_among, rank
from clicklens.recsys.results import ModelEvaluation
from clicklens.recsys.score_file import UNSCORED, ScoreFile
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.splits import RatingSplit

LONGEST_CHARTED_LIST = 250


def metrics_of(fold: Fold, cutoffs: Sequence[int]) -> list[Metric]:
    is_listed = fold.listed is not None
    return metrics_for(cutoffs, is_implicit=fold.known.is_implicit, is_listed=is_listed)


def evaluate(
    scorer: Scorer, split: RatingSplit, cutoffs: Sequence[int], predicts_stars: bool
) -> tuple[pa.Table, ModelEvaluation]:
    """A row per user of the data set, null where a metric skips them; and figures for the whole.

    RMSE is given only where no test rating of the group, warm users or cold, lacks a score.
    """
    fold = split.test
    test, is_cold = fold.held_out, fold.known.per_user == 0
    placement = rank(scorer, fold, max(*cutoffs, LONGEST_CHARTED_LIST), cutoffs)
    is_unscored = placement.scores == UNSCORED
    has_gaps = np.isin(is_cold[test.users], is_cold[test.users[is_unscored]])
    predictions = np.where(has_gaps | (not predicts_stars), np.nan, placement.scores)
    placement = replace(placement, scores=predictions)
    withheld = scorer.leaks_test_set(fold) if isinstance(scorer, ScoreFile) else []

    users = {"user": split.dataset.users["user"], "is_cold": is_cold, "test_ratings": test.per_user}
    for metric in metrics_of(fold, cutoffs):
        values = per_user(metric, placement, fold) * (
            split.dataset.scale.star if metric == RMSE else 1
        )
        users[metric.key] = pa.array(
            values, mask=np.isnan(values) | (metric.candidates in withheld)
        )
    return pa.table(users), ModelEvaluation(
        coverage=placement.coverage,
        unscored_ratings=int(is_unscored.sum()),
        withheld=withheld,
        precision_by_length=[] if "all" in withheld else _precision_by_length(placement, fold),
    )


def error_of_average(split: RatingSplit) -> float:
    """The RMSE of guessing the mean known rating for every test rating of a warm user."""
    known, test = split.test.known, split.test.held_out
    errors = test.stars[known.per_user[test.users] > 0].astype(float) - known.stars.mean()
    return float(np.sqrt(errors @ errors / max(len(errors), 1)) * split.dataset.scale.star)


def uninformative_metrics(fold: Fold, metrics: Sequence[Metric]) -> list[Metric]:
    """The metrics that cannot tell models apart: the best order scores as the worst one does."""
    test = fold.held_out
    best, worst = place_among(test.stars, test.users), place_among(-test.stars, test.users)
    first: dict[Candidates, Places] = {}
    last: dict[Candidates, Places] = {}
    for candidates in {metric.candidates for metric in metrics}:
        others = np.maximum(fold.candidates(candidates) - test.per_user, 0)[test.users]
        first[candidates], last[candidates] = best, Places(worst.above + others, worst.tied)

    def is_blind(metric: Metric) -> bool:
        if metric.name == "rmse":
            return not fold.known.is_graded and not test.is_graded
        if metric.name == "popularity":
            return bool(fold.candidates("all")[test.users].max() <= (metric.k or 0))
        high, low = (
            per_user(metric, Placement(test.stars, end, {}, 0), fold) for end in (first, last)
        )
        return bool(np.allclose(high, low, rtol=0, atol=1e-12, equal_nan=True))

    return list(filter(is_blind, metrics))


def _precision_by_length(placement: Placement, fold: Fold) -> list[float]:
    """The warm users' mean precision for top ratings over all items, at lengths 1, 2, and so on."""
    hits, is_warm = RelevantItems(placement, fold, "all", "top"), fold.known.per_user > 0
    if np.isnan(hits.precision(1)[is_warm]).all():
        return []
    lengths = range(1, min(LONGEST_CHARTED_LIST, fold.known.shape[1]) + 1)
    return [float(np.nanmean(hits.precision(k)[is_warm])) for k in lengths]
