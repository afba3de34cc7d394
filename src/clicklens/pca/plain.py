"""The exercise sheet's Algorithms 1 and 2 as printed: one learning rate, a set number of epochs.

Both visit i, j and k in order, and step first on V_kj and then on Z_ik. Algorithm 1 follows the
gradient of cell (i, j) alone; Algorithm 2 follows that of the whole loss, as it stands at that
step. The sheet gives no start. Here Z and then V are drawn from Normal(0, 0.1²) by
`numpy.random.default_rng(seed)`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from clicklens.errors import ClicklensError
from clicklens.pca.epoch import Array, Epoch, squared_norm
from clicklens.pca.fit import Method, PcaFit, in_principal_form
from clicklens.pca.sgd import residuals, singular_form
from clicklens.pca.table import prepare
from clicklens.progress import Progress, no_progress
from clicklens.threads import kernel

START_DEVIATION = 0.1
COMPARED = (0.1, 0.3, 3, 10)  # multiples of the learning rate
BLOW_UP = 1e6  # times the loss at the start
_WORK_AT_ONCE = 1e8  # Ctrl-C acts between two calls of a kernel


@dataclass(frozen=True)
class PlainFit:
    pca: PcaFit
    """The same product Z V, in ordered and orthonormal form."""
    start: tuple[Array, Array]
    end: tuple[Array, Array]
    """Z and V, as the algorithm returns them."""
    losses_by_rate: dict[float, list[float]]
    """From the same start, for this learning rate and others. One that diverges stops short."""
    optimum: float | None
    """The least loss possible, if no cell is missing."""


def fit_plain_pca(
    table: ArrayLike,
    components: int,
    *,
    method: Method,
    learning_rate: float,
    epochs: int,
    center: bool = True,
    tolerance: float = 1e-7,
    seed: int = 0,
    progress: Progress = no_progress,
) -> PlainFit:
    """`tolerance` stops nothing: it only decides whether the result is called converged."""
    centred, mean, norm = prepare(
        table, components, center=center, dense=True, allows_gaps=method == "sgd"
    )
    values, random = np.asarray(centred), np.random.default_rng(seed)
    start = (
        random.normal(0, START_DEVIATION, (len(values), components)),
        random.normal(0, START_DEVIATION, (components, values.shape[1])),
    )
    rates = sorted(compared_rates(learning_rate), key=lambda rate: rate != learning_rate)
    factors = {rate: (start[0].copy(), start[1].copy()) for rate in rates}
    losses: dict[float, list[float]] = {rate: [] for rate in sorted(rates)}
    for number, rate in enumerate(rates):
        for loss in islice(descend(values, *factors[rate], method, rate), epochs):
            losses[rate].append(loss)
            progress(number * epochs + len(losses[rate]), len(rates) * epochs)
        if len(losses[learning_rate]) < epochs:
            raise ClicklensError(
                f"PCA diverged in epoch {len(losses[learning_rate]) + 1}: the learning rate "
                f"{learning_rate:g} is too large for this table. Try a tenth of it."
            )
    z, v = factors[learning_rate]
    u, strengths, w = singular_form(z, v)
    errors, loss = residuals(values, z, v), losses[learning_rate][-1]
    slope = squared_norm(u.T @ errors) + squared_norm(errors @ w)
    scores, axes = in_principal_form(u * strengths, w.T)
    pca = PcaFit(
        components=axes,
        scores=scores,
        mean=mean,
        loss=loss,
        loss_by_epoch=np.array(losses[learning_rate]),
        total=norm**2,
        step_size=learning_rate,
        converged=Epoch(v, loss / norm**2, slope / norm**2).is_on_plateau(tolerance),
    )
    is_whole = not np.isnan(values).any()
    optimum = squared_norm(np.linalg.svdvals(values)[components:]) if is_whole else None
    return PlainFit(pca, start, (z, v), losses, optimum)


def compared_rates(learning_rate: float) -> list[float]:
    return sorted([learning_rate, *(float(f"{learning_rate * n:.6g}") for n in COMPARED)])


def descend(table: Array, z: Array, v: Array, method: Method, rate: float) -> Iterator[float]:
    """Change Z and V in place, and yield the loss after each epoch until it blows up."""
    rows, columns = table.shape
    limit = BLOW_UP * squared_norm(residuals(table, z, v))
    size = max(1, int(_WORK_AT_ONCE / (v.size * (len(v) + columns))))
    while True:
        sums = (z.T @ table, z.T @ z) if method == "gd" else None
        for some in (slice(first, first + size) for first in range(0, rows, size)):
            if sums is None:
                _algorithm_1(table[some], z[some], v, rate)
            else:
                _algorithm_2(table[some], z[some], v, rate, *sums)
        with np.errstate(over="ignore", invalid="ignore"):
            loss = squared_norm(residuals(table, z, v))
        if not loss < limit:
            return
        yield loss


@kernel
def _algorithm_1(table: Array, z: Array, v: Array, rate: float) -> None:
    """Both steps use the error of the sheet's line 3. A missing cell is passed over."""
    for i in range(len(table)):
        for j in range(table.shape[1]):
            if np.isnan(table[i, j]):
                continue
            for k in range(len(v)):
                error = table[i, j]
                for other in range(len(v)):
                    error -= z[i, other] * v[other, j]
                v[k, j] += 2 * rate * error * z[i, k]
                z[i, k] += 2 * rate * error * v[k, j]


@kernel
def _algorithm_2(table: Array, z: Array, v: Array, rate: float, zx: Array, zz: Array) -> None:
    """ZᵀX, ZᵀZ and the row's errors are kept up to date, so no step reads the other rows."""
    for i in range(len(table)):
        errors = table[i].copy()
        for k in range(len(v)):
            errors -= z[i, k] * v[k]
        for j in range(table.shape[1]):
            for k in range(len(v)):
                pull = zx[k, j]
                for other in range(len(v)):
                    pull -= zz[k, other] * v[other, j]
                v[k, j] += 2 * rate * pull
                errors[j] -= z[i, k] * 2 * rate * pull

                step = 0.0
                for column in range(len(errors)):
                    step += 2 * rate * errors[column] * v[k, column]
                for column in range(len(errors)):
                    errors[column] -= step * v[k, column]
                    zx[k, column] += step * table[i, column]
                for other in range(len(v)):
                    zz[k, other] += step * z[i, other]
                    zz[other, k] += step * z[i, other]
                zz[k, k] += step * step
                z[i, k] += step
