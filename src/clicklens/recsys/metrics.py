"""What is measured, and under which protocol. `formulas` computes it.

A protocol says which items compete (`candidates`: all that the user has not rated, the user's
tested ones, or those and the listed ones), which count as hits (`relevant`: the top ratings, or
any), and where the list is cut (`k`).
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from clicklens.recsys.ranking import Candidates, Fold

MetricName = Literal["precision", "recall", "hit_rate", "map", "mrr", "ndcg", "popularity", "rmse"]
Relevant = Literal["top", "any"]

HIT_METRICS: tuple[MetricName, ...] = ("precision", "recall", "hit_rate", "map", "mrr")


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
        return -1 if self.name in ("rmse", "popularity") else 1


RMSE = Metric("rmse", "tested")
NDCG = Metric("ndcg", "tested")
NDCG_AT_10 = Metric("ndcg", "all", k=10)


def ranking_goal(fold: Fold) -> Metric:
    """The ranking metric that tuning maximises."""
    return NDCG_AT_10 if fold.listed is None else Metric("ndcg", "listed", k=10)


def metrics_for(cutoffs: Sequence[int], *, is_implicit: bool, is_listed: bool) -> list[Metric]:
    """Every metric that the data supports.

    Ranking only the tested items with all of them relevant is left out, as every order would tie.
    Implicit feedback has no top rating, no order among the tested items, and nothing to predict.
    """
    candidate_sets: list[Candidates] = ["all", "listed"] if is_listed else ["all"]
    grades: list[Relevant] = ["any"] if is_implicit else ["top", "any"]
    protocols = list(itertools.product(candidate_sets, grades))
    if not is_implicit:
        protocols.append(("tested", "top"))
    return [
        *(Metric(n, *protocol, k) for protocol in protocols for n in HIT_METRICS for k in cutoffs),
        *(Metric("popularity", "all", k=k) for k in cutoffs),
        *(Metric("ndcg", candidates, k=k) for candidates in candidate_sets for k in cutoffs),
        *([] if is_implicit else [NDCG, RMSE]),
    ]
