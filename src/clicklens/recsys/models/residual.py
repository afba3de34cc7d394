"""The residual of a factorization on the rated cells, for refitting one factor at a time.

It is kept twice, in the users' order and in the items', so that either side reads it in sequence.
"""

import numpy as np
from numba import prange

from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.threads import kernel, parallel_kernel


class Residual:
    """The ratings less every factor but the one that is being refitted."""

    def __init__(self, ratings: RatingMatrix) -> None:
        self.by_user, self.by_item = ResidualRows(ratings.by_user), ResidualRows(ratings.by_item)
        users, items = (np.zeros(size, np.float32) for size in ratings.shape)
        self._released = users, items

    def release(self, users: Floats, items: Floats) -> None:
        """Add this factor back. The one released before is subtracted, as it stands now."""
        last_users, last_items = self._released
        if np.shares_memory(users, last_users):
            return
        _exchange(self.by_user.rows, users, items, last_users, last_items)
        _exchange(self.by_item.rows, items, users, last_items, last_users)
        self._released = users, items


class ResidualRows:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows._replace(values=rows.values.copy())

    def project(self, other: Floats) -> tuple[Floats, Floats]:
        """For each row, Σ residual x other and Σ other² over its rated cells."""
        correlation, energy = np.empty((2, len(self.rows.starts) - 1), np.float32)
        _project(self.rows, other, correlation, energy)
        return correlation, energy


@parallel_kernel
def _exchange(rows: Rows, own: Floats, other: Floats, own_out: Floats, other_out: Floats) -> None:
    starts, columns, residual, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            cells = slice(starts[row], starts[row + 1])
            _exchange_row(residual[cells], columns[cells], own[row], other, own_out[row], other_out)


@kernel
def _exchange_row(
    residual: Floats,
    columns: Integers,
    own: float,
    other: Floats,
    own_out: float,
    other_out: Floats,
) -> None:
    """As a separate function this loop is not vectorised, which is faster than two gathers."""
    for n in range(len(columns)):
        residual[n] += own * other[columns[n]] - own_out * other_out[columns[n]]


@parallel_kernel
def _project(rows: Rows, other: Floats, correlation: Floats, energy: Floats) -> None:
    starts, columns, residual, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            products = squares = np.float32(0)
            for cell in range(starts[row], starts[row + 1]):
                value = other[columns[cell]]
                products += residual[cell] * value
                squares += value * value
            correlation[row], energy[row] = products, squares
