"""Rearranging a SciPy matrix into tiles: a counting sort by tile and column."""

from typing import Any

import numpy as np
from numba import prange

from clicklens.optim.arrays import Array, Indices, Mask
from clicklens.optim.tiles import Tiles
from clicklens.threads import kernel, parallel_kernel

_MIN_HEIGHT, _MAX_HEIGHT = 4096, 32768
_ENTRIES_PER_RUN = 64
# From this share of entries on, a column is read faster with its zeros than with row numbers.
_DENSE_SHARE = 0.5


def arrange(dense: Array, sparse: Any) -> tuple[Tiles, Any, Indices]:
    """[dense | sparse] as tiles and then a CSR matrix, and which column stands at each place.

    `dense` has a row for each column. Columns that are empty in most tiles go to the CSR matrix,
    if they are so many that looping over them would cost more than reading all the entries.
    """
    sparse = _canonical(sparse, dense.dtype)
    rows, columns = sparse.shape
    height = _height(rows, columns, sparse.nnz)
    # A matrix of few rows is never split, as the preconditioner sees only the columns in tiles.
    full_tiles = rows // max(height, _MIN_HEIGHT)
    if full_tiles * columns <= sparse.nnz:
        tiles, order = _tile(dense, sparse, height)
        return tiles, None, order
    sparse = sparse.tocsr()
    is_rare = np.bincount(sparse.indices, minlength=columns) < full_tiles
    common, rare = np.flatnonzero(~is_rare), np.flatnonzero(is_rare)
    tiles, order = _tile(dense, sparse[:, common], height)
    tiled = np.append(np.arange(len(dense)), len(dense) + common)[order]
    return tiles, sparse[:, rare].astype(float), np.append(tiled, len(dense) + rare)


def _tile(dense: Array, sparse: Any, height: int) -> tuple[Tiles, Indices]:
    """The sparse columns go by falling length. Without a dense block, the fullest become one."""
    rows, columns = sparse.shape
    # One type of index, so that the kernels are compiled once.
    matrix = (
        sparse.indptr.astype(np.int64),
        sparse.indices.astype(np.int32, copy=False),
        sparse.data,
    )
    count, place = (_count_csr, _place_csr) if sparse.format == "csr" else (_count_csc, _place_csc)

    counts = np.zeros((-(-rows // height), columns), np.int64)
    has_values = np.zeros(columns, np.bool_)
    if sparse.nnz:
        count(*matrix, height, counts, has_values)
    lengths = counts.sum(axis=0)
    # Ties go by the length in the first tiles: equally long runs help the branch predictor.
    by_length = np.lexsort((*counts[:3], -lengths))
    order = np.append(np.arange(len(dense)), len(dense) + by_length)
    slots = np.argsort(order)[len(dense) :]
    if len(dense) == 0:
        dense = np.zeros((np.count_nonzero(lengths >= _DENSE_SHARE * rows), rows), dense.dtype)
        by_length = by_length[len(dense) :]

    sizes = np.pad(counts[:, by_length], ((0, 0), (1, 0)))
    starts = sizes.cumsum().reshape(sizes.shape)
    values = np.empty(sizes.sum() if has_values[by_length].any() else 0, dense.dtype)
    tiles = Tiles(height, dense, starts, np.empty(sizes.sum(), np.uint16), values)
    if sparse.nnz:
        place(*matrix, slots, tiles)
    return tiles, order


def _canonical(matrix: Any, dtype: np.dtype[Any]) -> Any:
    """CSR or CSC with no cell given twice. The caller's matrix is left as it is."""
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.astype(dtype, copy=True)
        matrix.sum_duplicates()
    return matrix.astype(dtype, copy=False)


def _height(rows: int, columns: int, entries: int) -> int:
    """Low enough for the cache, yet high enough that a column has a run of entries in each tile."""
    wanted = _ENTRIES_PER_RUN * rows * columns // max(entries, 1)
    pairs = -(-rows // (2 * min(max(wanted, _MIN_HEIGHT), _MAX_HEIGHT)))
    return -(-rows // (2 * pairs)) if rows else 1


@kernel
def _count_csr(
    indptr: Array, indices: Array, data: Array, height: int, counts: Indices, has_values: Mask
) -> None:
    for tile in range(len(counts)):
        bottom = min((tile + 1) * height, len(indptr) - 1)
        for entry in range(np.uint64(indptr[tile * height]), np.uint64(indptr[bottom])):
            column = np.uint64(indices[entry])
            counts[tile, column] += 1
            has_values[column] |= data[entry] != 1


@kernel
def _count_csc(
    indptr: Array, indices: Array, data: Array, height: int, counts: Indices, has_values: Mask
) -> None:
    for column in range(len(indptr) - 1):
        entry, end = indptr[column], indptr[column + 1]
        has_values[column] = np.any(data[entry:end] != 1)
        for tile in range(len(counts)):
            counts[tile, column] = np.searchsorted(indices[entry:end], (tile + 1) * height)
            entry += counts[tile, column]


@parallel_kernel
def _place_csr(indptr: Array, indices: Array, data: Array, slots: Indices, tiles: Tiles) -> None:
    height, dense, starts, rows, values = tiles
    for tile in prange(len(starts)):
        top, cursors = tile * height, starts[tile].copy()
        for row in range(top, min(top + height, len(indptr) - 1)):
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                slot = slots[np.uint64(indices[entry])]
                if slot < len(dense):
                    dense[np.uint64(slot), row] = data[entry]
                else:
                    column = np.uint64(slot - len(dense))
                    place = np.uint64(cursors[column])
                    cursors[column] += 1
                    rows[place] = row - top
                    if len(values):
                        values[place] = data[entry]


@kernel
def _place_csc(indptr: Array, indices: Array, data: Array, slots: Indices, tiles: Tiles) -> None:
    height, dense, starts, rows, values = tiles
    for column, slot in enumerate(slots):
        entry = np.uint64(indptr[column])
        if slot < len(dense):
            for cell in range(entry, np.uint64(indptr[column + 1])):
                dense[slot, np.uint64(indices[cell])] = data[cell]
            continue
        for tile in range(len(starts)):
            run = starts[tile, slot - len(dense) :]
            for place in range(np.uint64(run[0]), np.uint64(run[1])):
                rows[place] = indices[entry] - tile * height
                if len(values):
                    values[place] = data[entry]
                entry += np.uint64(1)
