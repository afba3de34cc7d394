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
def add_product(tiles: Tiles, columns: Indices, coef: Floats, logits: Floats) -> None:
    """logits += X[:, columns] @ coef"""
    for tile in prange(len(tiles.starts)):
        _add_tile_product(tiles, int(tile), columns, coef, logits)


@parallel_kernel
def fill_column_sums(tiles: Tiles, columns: Indices, weights: Floats, sums: Floats) -> None:
    """sums[tile] = weights @ X[:, columns], over the rows of that tile"""
    for tile in prange(len(tiles.starts)):
        _fill_tile_sums(tiles, int(tile), columns, weights, sums[tile])


@parallel_kernel
def fill_moments(tiles: Tiles, origin: Floats, weights: Floats, moments: Floats) -> None:
    """moments[tile] = weights @ X and weights @ X², with dense columns measured from `origin`"""
    for tile in prange(len(tiles.starts)):
        _fill_tile_moments(tiles, int(tile), origin, weights, moments[tile])


@kernel
def _add_tile_product(
    tiles: Tiles, tile: int, columns: Indices, coef: Floats, logits: Floats
) -> None:
    top, bottom = tile * tiles.height, (tile + 1) * tiles.height
    logits = logits[top:bottom]
    for k in range(len(columns)):
        column, factor = columns[k], coef[k]
        if column < len(tiles.dense):
            entries = tiles.dense[column, top:bottom]
            for i in range(len(entries)):
                logits[i] += factor * entries[i]
        elif len(tiles.values):
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                logits[tiles.rows[entry]] += factor * tiles.values[entry]
        else:
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                logits[tiles.rows[entry]] += factor


@kernel
def _fill_tile_sums(
    tiles: Tiles, tile: int, columns: Indices, weights: Floats, sums: Floats
) -> None:
    top, bottom = tile * tiles.height, (tile + 1) * tiles.height
    weights = weights[top:bottom]
    for k in range(len(columns)):
        column, total = columns[k], 0.0
        if column < len(tiles.dense):
            entries = tiles.dense[column, top:bottom]
            for i in range(len(entries)):
                total += weights[i] * entries[i]
        elif len(tiles.values):
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                total += weights[tiles.rows[entry]] * tiles.values[entry]
        else:
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                total += weights[tiles.rows[entry]]
        sums[k] = total


@kernel
def _fill_tile_moments(
    tiles: Tiles, tile: int, origin: Floats, weights: Floats, moments: Floats
) -> None:
    top, bottom = tile * tiles.height, (tile + 1) * tiles.height
    weights = weights[top:bottom]
    for column in range(moments.shape[1]):
        first = second = 0.0
        if column < len(tiles.dense):
            entries = tiles.dense[column, top:bottom]
            for i in range(len(entries)):
                value = entries[i] - origin[column]
                first += weights[i] * value
                second += weights[i] * value * value
        elif len(tiles.values):
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                weighted = weights[tiles.rows[entry]] * tiles.values[entry]
                first += weighted
                second += weighted * tiles.values[entry]
        else:
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                first += weights[tiles.rows[entry]]
            second = first
        moments[0, column], moments[1, column] = first, second


@kernel
def fill_rows(tiles: Tiles, rows: Indices, places: Array, sample: Floats) -> None:
    """sample[:, places[i]] = X[i, : len(sample)], for a sample of zeros and each i of `rows`

    The other rows share a spare place, which is cheaper than a test for each entry.
    """
    for column in range(min(len(tiles.dense), len(sample))):
        for k in range(len(rows)):
            sample[column, k] = tiles.dense[column, rows[k]]
    for tile in range(len(tiles.starts)):
        local = places[tile * tiles.height :]
        for column in range(len(tiles.dense), len(sample)):
            for entry in _entries(tiles.starts, tile, column - len(tiles.dense)):
                value = tiles.values[entry] if len(tiles.values) else 1.0
                sample[column, local[tiles.rows[entry]]] = value


@kernel
def _entries(starts: Indices, tile: int, column: int) -> range:
    """Unsigned, which spares each lookup the test for a negative index."""
    return range(np.uint64(starts[tile, column]), np.uint64(starts[tile, column + 1]))
