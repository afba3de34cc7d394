"""A sparse matrix as a plain list of its entries.

Making one of SciPy's takes longer than all the arithmetic for twenty ads. So the features are
computed as `Entries`, which become a SciPy matrix only for training.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse

_MOST_SORTED = 50_000  # beyond this many, a sparse product counts repeats faster than a sort


class Entries(NamedTuple):
    """They are in the order of their rows."""

    rows: Ints
    columns: Ints
    values: Floats
    shape: tuple[int, int]

    @classmethod
    def counting(cls, lengths: Ints, columns: Ints, width: int) -> "Entries":
        """How often each row names each column. Row i has the next `lengths[i]`; -1 is none."""
        shape, is_named = (len(lengths), width), columns >= 0
        rows = np.arange(len(lengths), dtype=np.int32).repeat(lengths)[is_named]
        columns = columns[is_named]
        if len(columns) > _MOST_SORTED:
            uses = cls(rows, columns, np.ones(len(columns), np.float32), shape).matrix()
            return cls.of(uses @ sparse.eye_array(width, dtype=np.float32, format="csr"))
        cells = rows * np.int64(width) + columns
        cells.sort()
        is_edge = np.ones(len(cells) + 1, bool)
        is_edge[1:-1] = cells[1:] != cells[:-1]
        [edges] = is_edge.nonzero()
        counts = (edges[1:] - edges[:-1]).astype(np.float32)
        return cls(*np.divmod(cells[edges[:-1]], max(width, 1)), counts, shape)

    @classmethod
    def of(cls, matrix: Sparse) -> "Entries":
        lengths = matrix.indptr[1:] - matrix.indptr[:-1]
        rows = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
        return cls(rows, matrix.indices, matrix.data, matrix.shape)

    def sums(self, values: Floats) -> Floats:
        """Each row's sum of a value that is given for each entry."""
        return np.bincount(self.rows, values, self.shape[0]).astype(float, copy=False)

    def __matmul__(self, weights: Floats) -> Floats:
        if weights.ndim == 1:
            return self.sums(self.values * weights[self.columns])
        product: Floats = self.matrix() @ weights
        return product

    def matrix(self) -> Sparse:
        starts = self.rows.searchsorted(np.arange(self.shape[0] + 1, dtype=self.rows.dtype))
        parts = self.values, self.columns.astype(np.int32, copy=False), starts.astype(np.int32)
        return sparse.csr_array(parts, shape=self.shape)
