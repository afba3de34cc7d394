"""One model on one split: every measure for every tested user, and one user's best items."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from clicklens.recsys.metrics import MEASURES, RMSE, per_user
from clicklens.recsys.ranking import Scorer, rank, unrated_scores
from clicklens.recsys.score_file import UNSCORED
from clicklens.recsys.splits import Split


def evaluate(scorer: Scorer, split: Split, predicts_stars: bool) -> tuple[pa.Table, dict[str, Any]]:
    """A row per user of the data set, null where a measure skips them; and figures for the whole.

    RMSE is given only where no test rating of the group, warm users or cold, lacks a score.
    """
    test, is_cold = split.test, split.known.per_user == 0
    ranking = rank(scorer, split.known, test)
    is_unscored = ranking.scores == UNSCORED
    has_gaps = np.isin(is_cold[test.users], is_cold[test.users[is_unscored]])
    ranking = replace(
        ranking, scores=np.where(has_gaps | (not predicts_stars), np.nan, ranking.scores)
    )
    values = {measure: per_user(measure, ranking, test) for measure in MEASURES}
    values[RMSE] *= split.dataset.scale.star
    users = {"user": split.dataset.users["user"], "is_cold": is_cold, "test_ratings": test.per_user}
    columns = {measure.key: pa.array(value, from_pandas=True) for measure, value in values.items()}
    figures = {"coverage": ranking.coverage, "unscored_ratings": int(is_unscored.sum())}
    return pa.table(users | columns), figures


def top_items(scorer: Scorer, split: Split, user: int, length: int = 10) -> list[dict[str, Any]]:
    """The best of the items that the model has not seen the user rate, with any test rating."""
    scores = unrated_scores(scorer, split.known, np.array([user]))[0].astype(float)
    best = [item for item in np.argsort(-scores, kind="stable")[:length] if scores[item] > UNSCORED]
    is_own = split.dataset.matrix.users == user
    ratings = split.dataset.rows(is_own)
    rated = dict(zip(ratings["item"].to_pylist(), ratings["rating"].to_pylist(), strict=True))
    rows = split.dataset.items.take(np.array(best, int)).to_pylist()
    return [
        row | {"score": float(scores[item]), "test_rating": rated.get(row["item"])}
        for item, row in zip(best, rows, strict=True)
    ]
