"""A search as the explorer shows it: the order that is served, beside the order by text alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clicklens.ctr.arrays import Ints
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.advice.ads import texts_of
from clicklens.ranking.advice.reasons import Reason, reasons_for
from clicklens.ranking.search import Ranking
from clicklens.serving.ranking import Ranker

LISTED = 20
_COLUMNS = ("job_id", "title", "click_chance", "application_chance", "bid")


@dataclass(frozen=True)
class Results:
    ranking: Ranking
    served: list[dict[str, Any]]
    by_text: list[dict[str, Any]]
    """Each ad of both lists also has its `employer`, `place` and `text_place`."""
    reasons: list[list[Reason]]
    """For the served ads."""
    knows_user: bool
    warnings: list[str]


def search(ranker: Ranker, query: str, context: Mapping[str, str], user_id: str | None) -> Results:
    """It has no `search_id`, and so is never in the control group."""
    warnings = list[str]()
    ranking = ranker.ranking(query, None, warnings.append, user_id=user_id, context=context)
    if not ranking.candidates:
        return Results(ranking, [], [], [], bool(ranking.search.past), warnings)
    served, by_text = ranking.whole_order, ranking.order_by_text()
    places, text_places = served.argsort() + 1, by_text.argsort() + 1

    def first(order: Ints) -> list[dict[str, Any]]:
        ads = ranking.listing(order[:LISTED]).rows(_COLUMNS)
        for ad, at in zip(ads, order, strict=False):
            [employer] = texts_of(ranker.index.select([ad["job_id"]], None), "employer")
            ad |= {"employer": employer, "place": places[at], "text_place": text_places[at]}
        return ads

    reasons = explained(ranker, ranking, served[:LISTED], with_bids=True)
    knows_user = bool(ranking.search.past)
    return Results(ranking, first(served), first(by_text), reasons, knows_user, warnings)


def explained(
    ranker: Ranker, ranking: Ranking, candidates: Ints, *, with_bids: bool
) -> list[list[Reason]]:
    rate, listed = partial(edited, ranker), ranking.listing(candidates)
    reasons = reasons_for(ranker.index, listed, ranker.qualifiers, rate, with_bids=with_bids)
    in_slots = ranking.whole_order[ranking.listing(ranking.whole_order).raised_to_slots()]
    for row in np.flatnonzero(np.isin(candidates, in_slots)):
        reasons[row].insert(0, Reason("it fills a place that is kept for sponsors", True, "a lot"))
    return reasons


def edited(ranker: Ranker, rows: list[dict[str, str]]) -> RatedAds:
    ads = ranker.rate(rows, unheard)
    assert ads is not None
    return ads


def unheard(message: str) -> None:
    """For warnings that would repeat an earlier one, or only say that an ad lacks some column."""
