"""Lists that were made on one day, judged by the clicks of the next days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from clicklens.recsys.lists import Choice, top_lists
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.results import LEVEL, ForwardFigure
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.splits import RatingSplit

OURS = "recommend"
FEW_CLICKS = 3
"""A user who had clicked fewer jobs has little history."""
_MOST_USERS = 2_000


@dataclass(frozen=True)
class NextClicks:
    """Some users' clicks of the test days, on open jobs that they had not clicked before."""

    choice: Choice
    clicks: RatingMatrix
    length: int

    @classmethod
    def of(
        cls, split: RatingSplit, open_ids: pa.ChunkedArray, length: int, seed: int
    ) -> "NextClicks":
        choice = replace(Choice.of(split.dataset, open_ids), rated=split.known)
        clicks = split.test.held_out.where(choice.is_offered[split.test.held_out.items])
        users = np.random.default_rng(seed).permutation(np.unique(clicks.users))[:_MOST_USERS]
        return cls(choice, clicks.where(np.isin(clicks.users, users)), length)

    @property
    def users(self) -> Integers:
        return np.flatnonzero(self.clicks.per_user)

    @property
    def user_ids(self) -> list[str]:
        return list(self.choice.dataset.users["user"].take(self.users).to_pylist())

    def lists_of(self, scorer: Scorer) -> pa.Table:
        """A job without an earlier click has a number only if it was clicked later. It is left out,
        as its number would give the test away."""
        is_offered = self.choice.is_offered & (self.choice.rated.per_item > 0)
        return top_lists(
            scorer, replace(self.choice, is_offered=is_offered), self.users, self.length
        )

    def figures(self, lists: Mapping[str, pa.Table]) -> list[ForwardFigure]:
        """Each table has `user`, `rank` and `item`. The means are over users."""
        clicks, known = self.clicks, self.choice.rated
        groups = {
            "all": clicks,
            "little history": clicks.where(known.per_user[clicks.users] < FEW_CLICKS),
            "new jobs": clicks.where(known.per_item[clicks.items] == 0),
        }
        return [
            figure
            for group, wanted in groups.items()
            if len(wanted)
            for figure in _compared(
                group, {name: self._judge(lists[name], wanted) for name in lists}
            )
        ]

    def _judge(self, lists: pa.Table, wanted: RatingMatrix) -> Sequence[Floats]:
        """NDCG and recall, for each user who has a wanted job."""
        dataset, size = self.choice.dataset, wanted.shape[0]
        users, items = dataset.user_numbers(lists["user"]), dataset.item_numbers(lists["item"])
        pairs = users.astype(np.int64) * wanted.shape[1] + items
        is_hit = (items >= 0) & np.isin(pairs, wanted.keys)
        gains = 1 / np.log2(np.arange(self.length) + 2)
        found = np.bincount(users[is_hit], gains[lists["rank"].to_numpy()[is_hit] - 1], size)
        hits = np.bincount(users[is_hit], minlength=size)
        judged = np.flatnonzero(wanted.per_user)
        counts = wanted.per_user[judged]
        ideal = gains.cumsum()[np.minimum(counts, self.length) - 1]
        return found[judged] / ideal, hits[judged] / counts


def _compared(group: str, values: Mapping[str, Sequence[Floats]]) -> list[ForwardFigure]:
    figures = []
    for name, (ndcg, recall) in values.items():
        leads = values[OURS][0] - ndcg
        error = leads.std(ddof=1) / np.sqrt(len(leads)) if len(leads) > 1 else 1
        margin = ndtri((1 + LEVEL) / 2) * error
        figures.append(
            ForwardFigure(
                model=name,
                group=group,
                users=len(ndcg),
                ndcg=ndcg.mean(),
                recall=recall.mean(),
                lead_low=leads.mean() - margin,
                lead_high=leads.mean() + margin,
            )
        )
    return figures
