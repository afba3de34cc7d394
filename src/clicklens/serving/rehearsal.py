"""A simulated board that asks a real ranker for each page, as a search engine would."""

import numpy as np
import pyarrow.compute as pc

from clicklens.console import warn
from clicklens.ctr.arrays import Ints
from clicklens.ctr.simulator.browsing import SearchDay, Served
from clicklens.ranking.search import Ranking
from clicklens.ranking.variants import CONTROL
from clicklens.serving.ranking import Ranker


def serve_day(ranker: Ranker, day: SearchDay) -> Served:
    """Each search sends the engine's candidates in the engine's order, and the new ads."""
    new_ads = ranker.rate(day.open.filter(pc.field("posted_at") >= ranker.next_day), warn)
    searches, ids = day.candidates["search_id"].to_numpy(), day.candidates["job_id"].to_pylist()
    by_engine = np.lexsort((-day.candidates["engine_score"].to_numpy(), searches))
    firsts = np.unique(searches, return_index=True)[1]
    served = Served([], *np.zeros((2, len(ids)), int))

    for search, rows in zip(
        day.candidates.take(firsts).to_pylist(), np.split(by_engine, firsts[1:]), strict=False
    ):
        row_of = {ids[row]: row for row in rows}
        asked = search["query"], list(row_of), _unheard
        user = search["user_id"]
        context = {name: search[name] for name in ranker.context_columns if name in search}
        answer = by_model = ranker.ranking(
            *asked,
            jobs=new_ads,
            context=context,
            user_id=user,
            search_id=search["search_id"],
        )
        if answer.variant == CONTROL:
            by_model = ranker.ranking(*asked, jobs=new_ads, context=context, user_id=user)
        served.variant.extend([str(answer.variant)] * len(rows))
        served.place[_rows(answer, row_of)] = np.arange(len(rows))
        served.place_by_model[_rows(by_model, row_of)] = np.arange(len(rows))
    return served


def _unheard(warning: str) -> None:
    """A simulated searcher may be the first from some place, which nobody need be told."""


def _rows(ranking: Ranking, row_of: dict[str, int]) -> Ints:
    return np.array([row_of[one] for one in ranking.columns(["job_id"])["job_id"]])
