"""A feature matrix, laid out once for any number of fits."""

from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from clicklens.optim import tiles, tiling
from clicklens.optim.arrays import Array, Floats, Indices, vector

_ROWS_IN_CACHE = 512


class Design:
    """The columns of `dense`, then those of `sparse`, held in float32. Either may have none.

    A float32 block in Fortran order is used in place and must not change afterwards.

    `logits` takes coefficients in the caller's order. The other methods serve the solver, and
    number the columns as they are stored: stored column k is the caller's `order[k]`.
    """

    def __init__(self, dense: ArrayLike, sparse: Any) -> None:
        self._arrange(_two_dimensional(dense), sparse, np.float32)

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """Any dense or SciPy sparse matrix, with its precision and its order of columns."""
        matrix = _two_dimensional(matrix)
        dtype = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
        design, nothing = cls.__new__(cls), (matrix.shape[0], 0)
        if scipy.sparse.issparse(matrix):
            design._arrange(np.empty(nothing), matrix, dtype)
        else:
            design._arrange(matrix, scipy.sparse.csc_array(nothing), dtype)
        return design

    def _arrange(self, dense: Array, sparse: Any, dtype: type) -> None:
        if sparse.shape[0] != len(dense):
            raise ValueError(f"{len(dense)} dense rows do not match {sparse.shape[0]} sparse ones")
        self.tiles, self._rare, self.order = tiling.arrange(_transposed(dense, dtype), sparse)
        self._tiled = len(self.order) - (0 if self._rare is None else self._rare.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.tiles.dense.shape[1], len(self.order)

    def logits(self, coef: ArrayLike, intercept: float = 0.0) -> Floats:
        """X @ coef + intercept, with `coef` in the caller's order."""
        logits = np.full(self.shape[0], float(intercept))
        stored = vector("coef", coef, self.shape[1])[self.order]
        self.add_product(np.arange(self.shape[1]), stored, logits)
        return logits

    def restore(self, stored: Floats) -> Floats:
        """A number for each column, from the stored order back to the caller's."""
        restored = np.empty(len(stored))
        restored[self.order] = stored
        return restored

    def add_product(self, columns: Indices, coef: Floats, logits: Floats) -> None:
        """logits += X[:, columns] @ coef, for ascending columns"""
        tiled = np.searchsorted(columns, self._tiled)
        if tiled < len(columns):
            of_rare = np.zeros(self._rare.shape[1])
            of_rare[columns[tiled:] - self._tiled] = coef[tiled:]
            logits += self._rare @ of_rare
        if len(used := np.flatnonzero(coef[:tiled])):
            columns = columns[used]
            dense_count = int(np.searchsorted(columns, len(self.tiles.dense)))
            tiles.add_product(self.tiles, columns, dense_count, coef[used], logits)

    def column_sums(self, columns: Indices, weights: Floats) -> Floats:
        """weights @ X[:, columns], for ascending columns"""
        tiled = np.searchsorted(columns, self._tiled)
        by_tile = np.empty((len(self.tiles.starts), tiled))
        tiles.fill_column_sums(self.tiles, columns[:tiled], weights, by_tile)
        sums: Floats = by_tile.sum(axis=0)
        if tiled < len(columns):
            return np.append(sums, (weights @ self._rare)[columns[tiled:] - self._tiled])
        return sums

    def sample(self, rows: Indices, width: int) -> Floats:
        """X[rows, :width].T, and then a column of zeros"""
        places = np.full(self.shape[0], len(rows), np.uint32)
        places[rows] = np.arange(len(rows))
        sample = np.zeros((width, len(rows) + 1))
        tiles.fill_sample(self.tiles, rows, places, sample)
        sample[:, -1] = 0
        return sample

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each column's weighted mean, and its weighted sum of squares about that mean."""
        # Subtracting one of its own values keeps precision in a column that is far from zero.
        origin = np.zeros(self.shape[1])
        origin[: len(self.tiles.dense)] = self.tiles.dense[:, weights.argmax()]
        moments = np.empty((len(self.tiles.starts), 2, self._tiled))
        tiles.fill_moments(self.tiles, origin, weights, moments)
        first, second = moments.sum(axis=0)
        if self._rare is not None:
            first = np.append(first, weights @ self._rare)
            second = np.append(second, weights @ self._rare.power(2))
        if not (is_finite := np.isfinite(second)).all():
            raise ValueError(
                f"column {self.order[~is_finite].min()} of X holds NaN, infinity or a number too"
                " large to square: fill in or drop those values"
            )
        mean = first / weights.sum()
        spread = second - mean * first
        return origin + mean, np.where(spread > 1e-13 * second, spread, 0.0)


def _transposed(matrix: Array, dtype: type) -> Array:
    if matrix.flags.f_contiguous:
        return np.require(matrix.T, dtype, ["C", "W"])
    transposed: Array = np.empty(matrix.shape[::-1], dtype)
    for top in range(0, len(matrix), _ROWS_IN_CACHE):
        transposed[:, top : top + _ROWS_IN_CACHE] = matrix[top : top + _ROWS_IN_CACHE].T
    return transposed


def _two_dimensional(matrix: Any) -> Any:
    if not scipy.sparse.issparse(matrix):
        try:
            matrix = np.asarray(matrix)
            if matrix.dtype.kind in "OSU":
                matrix = matrix.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"X must hold numbers: {error}") from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, but holds {matrix.dtype}")
    if matrix.ndim != 2:
        raise ValueError(f"X must have rows and columns, but has shape {matrix.shape}")
    return matrix
