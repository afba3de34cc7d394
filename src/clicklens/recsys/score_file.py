"""An outside model, given as a file of scores for pairs of user and item."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from clicklens.documents import StoredFiles
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import Floats, Integers

UNSCORED = float(np.finfo(float).min)
"""Below every score, so that missing pairs tie for the last place."""


class ScoreFile:
    def __init__(self, given: Any) -> None:
        self._given = given

    def __len__(self) -> int:
        return int(self._given.nnz)

    @classmethod
    def from_rows(cls, rows: pa.Table, dataset: Dataset) -> "ScoreFile":
        """`rows` has user, item and score. Those with an id that the ratings lack are left out."""
        users = _look_up(rows["user"], dataset.user_numbers)
        items = _look_up(rows["item"], dataset.item_numbers)
        is_known = (users >= 0) & (items >= 0)
        if not is_known.any():
            raise ValueError(
                "no row has a user and an item of the ratings. "
                "Use the ids as --export-split writes them."
            )
        scores = dataset.scale.to_stars(rows["score"].to_numpy()[is_known])
        cells = np.maximum(scores, np.nextafter(UNSCORED, 0)), (users[is_known], items[is_known])
        return cls(scipy.sparse.csr_matrix(cells, dataset.matrix.shape))

    @classmethod
    def load(cls, stored: StoredFiles) -> "ScoreFile":
        return cls(scipy.sparse.load_npz(stored.file("scores.npz")))

    def save(self, folder: Path) -> None:
        scipy.sparse.save_npz(folder / "scores.npz", self._given, compressed=False)

    def scores(self, users: Integers) -> Floats:
        given = self._given[users].tocoo()
        block = np.full(given.shape, UNSCORED)
        block[given.row, given.col] = given.data
        return block


def _look_up(ids: pa.Array, numbers_of: Callable[[pa.Array], Integers]) -> Integers:
    """The export puts an apostrophe before an id that looks like a formula, such as @ann."""
    numbers = numbers_of(ids)
    if (numbers >= 0).all():
        return numbers
    return np.where(numbers >= 0, numbers, numbers_of(pc.replace_substring_regex(ids, "^'", "")))
