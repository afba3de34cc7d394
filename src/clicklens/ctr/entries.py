"""A sparse matrix as three plain arrays, in the layout of CSR.

numba's kernels cannot take a SciPy matrix, and building one for each feature group would add about
0.7 ms to every prediction. So features are computed as `Entries`, and converted only for training.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse
from clicklens.threads import lazy_kernel


class Entries(NamedTuple):
    """Row i is the entries `starts[i]:starts[i + 1]`. Its columns are distinct, but unsorted."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def counting(cls, starts: Ints, columns: Ints, width: int) -> "Entries":
        """How often each column occurs in each row. A column of -1 is skipped."""
        return cls(*_counted(starts, columns, width), width)

    @classmethod
    def of(cls, matrix: Sparse) -> "Entries":
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(starts, columns, matrix.data, matrix.shape[1])

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def __matmul__(self, weights: Floats) -> Floats:
        """For a vector of weights, or a matrix."""
        by_column = np.ascontiguousarray(weights if weights.ndim > 1 else weights[:, None], float)
        product = _product(self.starts, self.columns, self.values, by_column)
        return product if weights.ndim > 1 else product[:, 0]

    def matrix(self) -> Sparse:
        parts = self.values, self.columns, self.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(self.starts) - 1, self.width))


@lazy_kernel
def _counted(starts: Ints, columns: Ints, width: int) -> tuple[Ints, Ints, Floats]:
    ends, size = np.zeros(len(starts), np.int64), 0
    distinct, counts = np.empty(len(columns), np.int32), np.zeros(len(columns), np.float32)
    latest = np.full(width, -1)  # the last entry that was made for each column
    for row in range(len(starts) - 1):
        for column in columns[starts[row] : starts[row + 1]]:
            if column >= 0:
                if latest[column] < ends[row]:
                    latest[column], distinct[size] = size, column
                    size += 1
                counts[latest[column]] += 1
        ends[row + 1] = size
    return ends, distinct[:size], counts[:size]


@lazy_kernel
def _product(starts: Ints, columns: Ints, values: Floats, weights: Floats) -> Floats:
    product = np.zeros((len(starts) - 1, weights.shape[1]))
    for row in range(len(product)):
        for entry in range(starts[row], starts[row + 1]):
            for k in range(weights.shape[1]):
                product[row, k] += values[entry] * weights[columns[entry], k]
    return product
