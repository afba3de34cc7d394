"""Users' best items under a model, among those that they have not rated."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clicklens.recsys.blocks import ScoreBlock, map_blocks
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import Floats, Integers, Mask, RatingMatrix
from clicklens.recsys.score_file import UNSCORED
from clicklens.recsys.scorer import Scorer


@dataclass(frozen=True)
class Choice:
    """What lists are chosen from: the items that are on offer, less those that a user has rated."""

    dataset: Dataset
    rated: RatingMatrix
    is_offered: Mask

    @classmethod
    def of(cls, dataset: Dataset, offered: pa.ChunkedArray | None) -> "Choice":
        """After all the ratings, among the items with these ids. None stands for all."""
        is_offered = np.full(len(dataset.items), offered is None)
        if offered is not None:
            numbers = dataset.item_numbers(offered)
            is_offered[numbers[numbers >= 0]] = True
        return cls(dataset, dataset.matrix, is_offered)


def top_lists(scorer: Scorer, choice: Choice, users: Integers, length: int) -> pa.Table:
    """User, rank, item, title and score, under the file's own ids. Ties go by the order of ids."""
    dataset = choice.dataset
    scorer = scorer if choice.is_offered.all() else _Offered(scorer, choice.is_offered)

    def lists_of(some: Integers) -> pa.Table:
        block = ScoreBlock.of(scorer, choice.rated, some, length)
        rows, items, scores = block.reaching(block.leaders(length)[:, -1])
        order = np.lexsort((-scores, rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
        is_listed = (ranks <= length) & (scores[order].astype(float) > UNSCORED)
        listed = order[is_listed]
        named = dataset.items.take(items[listed])
        user = dataset.users["user"].take(some[rows[listed]])
        columns = {"user": user, "rank": ranks[is_listed], "item": named["item"]}
        return pa.table(columns | {"title": named["title"], "score": scores[listed].astype(float)})

    return pa.concat_tables(list(map_blocks(lists_of, users, len(dataset.items))))


@dataclass(frozen=True)
class _Offered(Scorer):
    scorer: Scorer
    is_offered: Mask

    def scores(self, users: Integers) -> Floats:
        return np.where(self.is_offered, self.scorer.scores(users).astype(float), UNSCORED)
