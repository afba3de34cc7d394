"""The matrix layout of the solver, and the kernels that read it.

Rows are cut into tiles, and each tile is stored column by column. So a product can skip any
column at no cost, a tile's slice of the vector stays in cache, a row number fits 16 bits, and
threads take whole tiles. Tiles depend on the matrix alone and their sums are added in order, which
makes every result independent of the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numba import prange

from clicklens.optim.arrays import Array, Floats, Indices
from clicklens.threads import kernel, parallel_kernel


class Tiles(NamedTuple):
    """Columns are numbered from the dense ones on."""

    height: int  # rows in a tile
    dense: Array  # (dense columns, rows)
    starts: Indices  # (tiles, sparse columns + 1): where a tile's column begins in the two below
    rows: Array  # uint16, counted from the top of the tile
    values: Array  # empty if every one is 1


@parallel_kernel
def add_product(
    tiles: Tiles, columns: Indices, dense_count: int, coef: Floats, logits: Floats
) -> None:
    """logits += X[:, columns] @ coef, where the first `dense_count` columns are the dense ones"""
    height, dense, starts, rows, values = tiles
    for tile in prange(len(starts)):
        top = tile * height
        part = logits[top : top + height]
        _add_dense_product(dense, top, columns[:dense_count], coef, part)
        for k in range(dense_count, len(columns)):
            run, factor = _run(starts[tile], columns[k] - len(dense)), coef[k]
            if len(values):
                for entry in run:
                    part[rows[entry]] += factor * values[entry]
            else:
                for entry in run:
                    part[rows[entry]] += factor


@kernel
def _add_dense_product(
    dense: Array, top: int, columns: Indices, coef: Floats, part: Floats
) -> None:
    """Four columns at a time, since the time goes on loading and storing the sums."""
    rows, odd = slice(top, top + len(part)), len(columns) % 4
    for k in range(odd):
        a, factor = dense[columns[k], rows], coef[k]
        for i in range(len(part)):
            part[i] += factor * a[i]
    for k in range(odd, len(columns), 4):
        a, b = dense[columns[k], rows], dense[columns[k + 1], rows]
        c, d = dense[columns[k + 2], rows], dense[columns[k + 3], rows]
        by_a, by_b, by_c, by_d = coef[k], coef[k + 1], coef[k + 2], coef[k + 3]
        for i in range(len(part)):
            part[i] += by_a * a[i] + by_b * b[i] + by_c * c[i] + by_d * d[i]


@parallel_kernel
def fill_column_sums(tiles: Tiles, columns: Indices, weights: Floats, sums: Floats) -> None:
    """sums[tile] = weights @ X[:, columns], over the rows of that tile"""
    height, dense, starts, rows, values = tiles
    for tile in prange(len(starts)):
        top = tile * height
        part = weights[top : top + height]
        for k in range(len(columns)):
            column, total = columns[k], 0.0
            if column < len(dense):
                cells = dense[column, top : top + height]
                for i in range(len(part)):
                    total += part[i] * cells[i]
            elif len(values):
                for entry in _run(starts[tile], column - len(dense)):
                    total += part[rows[entry]] * values[entry]
            else:
                for entry in _run(starts[tile], column - len(dense)):
                    total += part[rows[entry]]
            sums[tile, k] = total


@parallel_kernel
def fill_moments(tiles: Tiles, origin: Floats, weights: Floats, moments: Floats) -> None:
    """moments[tile] = weights @ X and weights @ X², with dense columns measured from `origin`"""
    height, dense, starts, rows, values = tiles
    for tile in prange(len(starts)):
        top = tile * height
        part = weights[top : top + height]
        for column in range(moments.shape[2]):
            first, second = 0.0, 0.0
            if column < len(dense):
                cells = dense[column, top : top + height]
                for i in range(len(part)):
                    value = cells[i] - origin[column]
                    first += part[i] * value
                    second += part[i] * value * value
            else:
                for entry in _run(starts[tile], column - len(dense)):
                    value = values[entry] if len(values) else 1.0
                    first += part[rows[entry]] * value
                    second += part[rows[entry]] * value * value
            moments[tile, 0, column], moments[tile, 1, column] = first, second


@kernel
def fill_sample(tiles: Tiles, chosen: Indices, places: Array, sample: Floats) -> None:
    """sample[:, places[i]] = X[i, : len(sample)] for each chosen row i, into a sample of zeros

    The other rows share a spare place, which is cheaper than a test for each entry.
    """
    height, dense, starts, rows, values = tiles
    for column in range(min(len(dense), len(sample))):
        for k in range(len(chosen)):
            sample[column, k] = dense[column, chosen[k]]
    for tile in range(len(starts)):
        part = places[tile * height :]
        for column in range(len(dense), len(sample)):
            for entry in _run(starts[tile], column - len(dense)):
                sample[column, part[rows[entry]]] = values[entry] if len(values) else 1.0


@kernel
def _run(starts: Indices, column: int) -> range:
    """A column's entries in a tile, unsigned so that numba skips its test for negative indices."""
    return range(np.uint64(starts[column]), np.uint64(starts[column + 1]))
