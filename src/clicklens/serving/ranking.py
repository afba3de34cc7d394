"""Ranking with the scores that a workspace has published."""

import numpy as np
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.search.ranking import Ranking, query_words, rank
from clicklens.errors import ClicklensError
from clicklens.lifecycle.published import published_scores
from clicklens.lifecycle.stored import load_window


def rank_published(context: Context, query: str, top: int) -> Ranking:
    """Rank by scores/latest.parquet, with the words and bids that its run read."""
    terms, scores = query_words(query), published_scores(context)
    if scores is None:
        raise ClicklensError(
            f"{context.workspace.latest_scores} is missing or damaged. "
            "Make it with `clicklens run`."
        )
    window = load_window(context, context.artifacts.input_of(scores, "features"))
    of_active_jobs = pq.ParquetFile(scores.file("scores.parquet")).read(["adjusted_ctr"])
    adjusted_ctr = np.zeros(len(window))
    adjusted_ctr[window.is_active] = of_active_jobs["adjusted_ctr"].to_numpy()
    return rank(terms, window.jobs, adjusted_ctr, window.is_active, top)
