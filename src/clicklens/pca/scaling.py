"""The columns' units: how far each column spreads, and whether a few swamp the rest."""

import numpy as np

from clicklens.pca.epoch import Array

_ROUNDING = 1e-14  # of a column's largest value
_SWAMPING = 10  # times the variance


def spreads(table: Array, *, center: bool) -> Array:
    """Each column's standard deviation or, uncentred, its root mean square. 0 if constant.

    Both divide by one less than the number of cells, as the explained variance does.
    """
    is_present = np.isfinite(table)
    cells = is_present.sum(axis=0)
    largest = np.abs(table).max(axis=0, where=is_present, initial=np.finfo(float).tiny)
    values = np.where(is_present, table, 0) / largest  # so that no square overflows
    if center:
        first = values[is_present.argmax(axis=0), np.arange(len(cells))]
        values = (values - first) * is_present  # A constant column is now exactly zero.
        values = (values - values.sum(axis=0) / cells.clip(min=1)) * is_present
    relative = np.sqrt(np.sum(values**2, axis=0) / (cells - 1).clip(min=1))
    return np.where(relative > _ROUNDING, relative * largest, 0)


def swamping(spread: Array, components: int) -> tuple[list[int], float]:
    """The fewest columns whose units decide the result, if any do, and their share of the variance.

    Each of them has more variance than all the other columns together, and ten times that of the
    median one. They are at most half of the columns, or as many as there are components.
    """
    order = np.argsort(-spread, kind="stable")[: np.count_nonzero(spread)]
    variances = (spread[order] / spread.max()) ** 2
    for size in range(1, min(max(components, len(order) // 2), len(order) - 1) + 1):
        least, others = variances[size - 1], variances[size:]
        if least > others.sum() and least > _SWAMPING * np.median(others):
            return order[:size].tolist(), float(variances[:size].sum() / variances.sum())
    return [], 0.0
