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
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.ranking import Candidates, Fold
from clicklens.recsys.scorer import Scorer

UNSCORED = float(np.finfo(float).min)
"""Below every score, so that missing pairs tie for the last place."""


class ScoreFile(Scorer):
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
        scores = rows["score"].to_numpy()[is_known]
        if dataset.scale.is_mapped:
            scores = dataset.scale.to_stars(scores)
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

    def leaks_test_set(self, fold: Fold) -> list[Candidates]:
        """The candidate sets in which the file's choice of pairs reveals the test set.

        Missing pairs rank last, so a file of mostly test pairs would win whatever its scores. Such
        a file omits most other candidates, and holds either more test pairs than other pairs, or
        nearly all test pairs and few others. An ordinary top-N list does neither.
        """
        tested, is_tested = self._count(fold.held_out), fold.held_out.per_user > 0

        def is_leak(scored: int, which: Candidates) -> bool:
            rivals = np.maximum(fold.candidates(which) - fold.held_out.per_user, 0)[is_tested].sum()
            has_nearly_all = tested > 0.9 * len(fold.held_out)
            return bool(
                scored < rivals / 2
                and (tested > scored or (has_nearly_all and scored < rivals / 5))
            )

        known = fold.known.where(is_tested[fold.known.users])
        unrated = int(np.diff(self._given.indptr)[is_tested].sum()) - self._count(known) - tested
        scored: dict[Candidates, int] = {"all": unrated}
        if fold.listed is not None:
            scored["listed"] = self._count(fold.listed.where(is_tested[fold.listed.users]))
        return [which for which, count in scored.items() if is_leak(count, which)]

    def _count(self, cells: RatingMatrix) -> int:
        """How many of the cells have a score."""
        given = self._given
        is_given = scipy.sparse.csr_matrix(
            (np.ones(given.nnz, bool), given.indices, given.indptr), given.shape
        )
        return int(is_given.multiply(cells.ones.csr).count_nonzero())


def _look_up(ids: pa.Array, numbers_of: Callable[[pa.Array], Integers]) -> Integers:
    """The export puts an apostrophe before an id that looks like a formula, such as @ann."""
    numbers = numbers_of(ids)
    if (numbers >= 0).all():
        return numbers
    return np.where(numbers >= 0, numbers, numbers_of(pc.replace_substring_regex(ids, "^'", "")))
