"""Stochastic gradient descent on |X - Z V|²: one step for each cell, in shuffled order.

With e the error of cell (i, j), the gradients are -2 e Z_ik for V_kj and -2 e V_kj for Z_ik.

Before each epoch the factors are rewritten, with the same product, as U √S and √S Wᵀ. The
curvature along component k is then its singular value, and dividing the step by it lets weak
components learn as fast as strong ones, at any scale.

Cells disagree even at the optimum, so plain steps end up circling it. From the first epoch that
fails to lower the loss, each step leaves out its noise: how far that cell's gradient stood from
the mean gradient when the epoch began (SVRG). This reaches the optimum without shrinking the step.

A missing cell (NaN) gets no step. The means of the cells that are left do not centre the table
exactly, so each column then has an offset, which is refitted after every epoch.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from clicklens.pca.epoch import ROUNDING, Array, DivergenceError, Epoch, squared_norm
from clicklens.threads import kernel

# A step removes at most 4 x this share of its own cell's error: below 0.5, the error shrinks.
DEFAULT_STEP_SIZE = 0.4
# Too large a step either blows the loss up, or keeps it bouncing above its lowest value.
BLOW_UP, MAX_BOUNCES = 100.0, 30


def descend(
    table: Array, z: Array, v: Array, step: float, rng: np.random.Generator, offsets: Array | None
) -> Iterator[Epoch]:
    """Yield epochs without end. The table must have a norm of 1. `offsets` change in place."""
    is_present = ~np.isnan(table)
    cells = np.flatnonzero(is_present)
    u, strengths, w = singular_form(z, v)
    errors = residuals(table, z, v)
    lowest, bounces, is_circling = squared_norm(errors), 0, False
    while True:
        z, vt = u * np.sqrt(strengths), w * np.sqrt(strengths)
        steps = step / (strengths + _damping(errors))
        rng.shuffle(cells)
        step_on_cells(table, cells, z, vt, steps, errors if is_circling else np.zeros(table.shape))

        with np.errstate(over="ignore", invalid="ignore"):
            errors = residuals(table, z, vt.T)
            if offsets is not None:
                shifts = errors.mean(axis=0, where=is_present)
                offsets += shifts
                table, errors = table - shifts, errors - shifts * is_present
            loss = squared_norm(errors)
        is_circling |= loss >= lowest
        bounces = bounces + 1 if loss > lowest * 1.0001 + ROUNDING else 0
        lowest = min(lowest, loss)
        if not loss < BLOW_UP or bounces > MAX_BOUNCES:
            raise DivergenceError(step, min(DEFAULT_STEP_SIZE, step / 2))

        u, strengths, w = singular_form(z, vt.T)
        yield Epoch(w.T, loss, slope=squared_norm(u.T @ errors) + squared_norm(errors @ w))


def step_on_cells(
    table: Array, cells: NDArray[np.int64], z: Array, vt: Array, steps: Array, start_errors: Array
) -> None:
    """Update Z and Vᵀ in place for each cell (a row-major index), with a step size for each k.

    Noise is measured by `start_errors`; where they are all zero the steps are plain SGD.
    """
    per_column, per_row = (np.sum(~np.isnan(table), axis).clip(min=1)[:, None] for axis in (0, 1))
    z_mean, vt_mean = start_errors @ vt / per_row, start_errors.T @ z / per_column
    _step_on_cells(table, cells, z, vt, steps, start_errors, z_mean, vt_mean)


@kernel
def _step_on_cells(
    table: Array,
    cells: NDArray[np.int64],
    z: Array,
    vt: Array,
    steps: Array,
    start_errors: Array,
    z_mean: Array,
    vt_mean: Array,
) -> None:
    z_start, vt_start = z.copy(), vt.copy()
    for cell in cells:
        i, j = divmod(cell, table.shape[1])
        error, start_error = table[i, j], start_errors[i, j]
        for k in range(len(steps)):
            error -= z[i, k] * vt[j, k]
        for k in range(len(steps)):
            z_ik, v_kj = z[i, k], vt[j, k]
            v_noise = start_error * z_start[i, k] - vt_mean[j, k]
            z_noise = start_error * vt_start[j, k] - z_mean[i, k]
            vt[j, k] += 2 * steps[k] * (error * z_ik - v_noise)
            z[i, k] += 2 * steps[k] * (error * v_kj - z_noise)


def residuals(table: Array, z: Array, v: Array) -> Array:
    """X - Z V, and 0 in the missing cells."""
    return np.where(np.isnan(table), 0, table - z @ v)


def singular_form(z: Array, v: Array) -> tuple[Array, Array, Array]:
    """U, S and W of the SVD of Z V, from two QRs and a K x K SVD."""
    (z_basis, z_rest), (v_basis, v_rest) = np.linalg.qr(z), np.linalg.qr(v.T)
    left, strengths, right = np.linalg.svd(z_rest @ v_rest.T)
    return z_basis @ left, strengths, v_basis @ right.T


def _damping(errors: Array) -> float:
    """The largest error of a row or column, which would throw a weaker component off course."""
    by_row, by_column = np.einsum("ij,ij->i", errors, errors), np.einsum("ij,ij->j", errors, errors)
    return float(np.sqrt(max(by_row.max(), by_column.max())))
