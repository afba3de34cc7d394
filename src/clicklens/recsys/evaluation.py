"""One model on one split: every metric for every tested user, and one user's best items."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clicklens.recsys.metrics import METRICS, RMSE, per_user
from clicklens.recsys.ranking import Scorer, rank, unrated_scores
from clicklens.recsys.results import ListedItem, ModelEvaluation
from clicklens.recsys.score_file import UNSCORED
from clicklens.recsys.splits import RatingSplit


def evaluate(
    scorer: Scorer, split: RatingSplit, predicts_stars: bool
) -> tuple[pa.Table, ModelEvaluation]:
    """A row per user of the data set, null where a metric skips them; and figures for the whole.

    RMSE is given only where no test rating of the group, warm users or cold, lacks a score.
    """
    test, is_cold = split.test, split.known.per_user == 0
    ranking = rank(scorer, split.known, test)
    is_unscored = ranking.scores == UNSCORED
    has_gaps = np.isin(is_cold[test.users], is_cold[test.users[is_unscored]])
    ranking = replace(
        ranking, scores=np.where(has_gaps | (not predicts_stars), np.nan, ranking.scores)
    )
    values = {metric: per_user(metric, ranking, test) for metric in METRICS}
    values[RMSE] *= split.dataset.scale.star
    users = {"user": split.dataset.users["user"], "is_cold": is_cold, "test_ratings": test.per_user}
    columns = {metric.key: pa.array(value, from_pandas=True) for metric, value in values.items()}
    figures = ModelEvaluation(coverage=ranking.coverage, unscored_ratings=int(is_unscored.sum()))
    return pa.table(users | columns), figures


def top_items(scorer: Scorer, split: RatingSplit, user: int, length: int = 10) -> list[ListedItem]:
    """The best of the items that the model has not seen the user rate, with any test rating."""
    scores = unrated_scores(scorer, split.known, np.array([user]))[0].astype(float)
    best = [item for item in np.argsort(-scores, kind="stable")[:length] if scores[item] > UNSCORED]
    is_own = split.dataset.matrix.users == user
    ratings = split.dataset.rows(is_own)
    rated = dict(zip(ratings["item"].to_pylist(), ratings["rating"].to_pylist(), strict=True))
    rows = split.dataset.items.take(np.array(best, int)).to_pylist()
    return [
        ListedItem(**row, score=scores[item], test_rating=rated.get(row["item"]))
        for item, row in zip(best, rows, strict=True)
    ]
