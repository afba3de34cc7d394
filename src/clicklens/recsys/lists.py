"""Users' best items under a model, among those that it has not seen them rate."""

import numpy as np
import pyarrow as pa

from clicklens.recsys.blocks import ScoreBlock, map_blocks
from clicklens.recsys.matrix import Integers
from clicklens.recsys.results import ListedItem
from clicklens.recsys.score_file import UNSCORED
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.splits import RatingSplit


def top_lists(scorer: Scorer, split: RatingSplit, users: Integers, length: int) -> pa.Table:
    """User, rank, item, title and score, under the file's own ids. Ties go by the order of ids."""

    def lists_of(some: Integers) -> pa.Table:
        block = ScoreBlock.of(scorer, split.known, some, length)
        rows, items, scores = block.reaching(block.leaders(length)[:, -1])
        order = np.lexsort((-scores, rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
        is_listed = (ranks <= length) & (scores[order].astype(float) > UNSCORED)
        listed = order[is_listed]
        named = split.dataset.items.take(items[listed])
        user = split.dataset.users["user"].take(some[rows[listed]])
        columns = {"user": user, "rank": ranks[is_listed], "item": named["item"]}
        return pa.table(columns | {"title": named["title"], "score": scores[listed].astype(float)})

    return pa.concat_tables(list(map_blocks(lists_of, users, split.known.shape[1])))


def top_items(scorer: Scorer, split: RatingSplit, user: int, length: int) -> list[ListedItem]:
    """One user's list, with their test rating, or count, of each item that has one."""
    own = split.dataset.rows(split.dataset.matrix.users == user)
    rated = dict(zip(own["item"].to_pylist(), own[split.dataset.value].to_pylist(), strict=True))
    rows = top_lists(scorer, split, np.array([user]), length).select(["item", "title", "score"])
    return [ListedItem(**row, test_rating=rated.get(row["item"])) for row in rows.to_pylist()]
