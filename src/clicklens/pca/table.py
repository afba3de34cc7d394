"""A table made ready for a descent, and the projection of rows on components."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from clicklens.errors import ClicklensError
from clicklens.pca.epoch import Array

AnyTable: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


def prepare(
    table: AnyTable, components: int, *, center: bool, dense: bool, allows_gaps: bool
) -> tuple[Array | sparse.csr_array, Array, float]:
    """A centred copy of the table, the mean that it had, and its norm. NaN is a missing cell."""
    copy = _copy(table, dense or center)
    if copy.ndim != 2 or 0 in copy.shape:
        raise ClicklensError(f"PCA needs a table with rows and columns, not shape {copy.shape}.")
    values = copy if isinstance(copy, np.ndarray) else copy.data
    is_gap = np.isnan(values)
    if np.isinf(values).any() or (is_gap.any() and not allows_gaps):
        raise ClicklensError(
            "PCA needs a finite number in every cell. Only the method sgd allows missing ones."
        )
    if is_gap.any() and is_gap.all(axis=0).any():
        raise ClicklensError("PCA needs at least one number in every column.")
    mean = np.zeros(copy.shape[1])
    if center:
        # Going through one of its values makes a constant column exactly zero.
        mean += values[is_gap.argmin(axis=0), np.arange(len(mean))]
        values -= mean
        mean += (rest := values.mean(axis=0, where=~is_gap))
        values -= rest
    present = values[~is_gap]
    with np.errstate(over="ignore"):
        norm = float(np.linalg.norm(present))
    if not present.any():
        what = "all rows of the table are equal" if center else "the table holds only zeros"
        raise ClicklensError(f"PCA has nothing to explain: {what}.")
    if not 1e-150 < norm < 1e150:
        raise ClicklensError("The table's values are too large or too small to square. Rescale it.")
    if not 1 <= components <= min(copy.shape):
        raise ClicklensError(
            f"Cannot find {components} components in a table of {copy.shape[0]:,} rows and "
            f"{copy.shape[1]:,} columns. Ask for between 1 and {min(copy.shape):,}."
        )
    return copy, mean, norm


def project(centred: Array, axes: Array) -> Array:
    """Each row's scores on orthonormal axes: the least-squares fit of the cells that it has.

    Where those leave the scores open, they are the smallest that fit.
    """
    is_gap = np.isnan(centred)
    scores = np.where(is_gap, 0, centred) @ axes.T
    incomplete = np.flatnonzero(is_gap.any(axis=1))
    grams = np.einsum("ij,kj,lj->ikl", ~is_gap[incomplete], axes, axes, optimize=True)
    inverses = np.linalg.pinv(grams, rcond=1e-10, hermitian=True)
    scores[incomplete] = np.einsum("ikl,il->ik", inverses, scores[incomplete])
    return scores


def _copy(table: AnyTable, dense: bool) -> Array | sparse.csr_array:
    if sparse.issparse(table):
        copy = sparse.csr_array(table, dtype=np.float64, copy=True)
        copy.sum_duplicates()
        return copy.toarray() if dense else copy
    return np.array(table, dtype=np.float64, order="C")
