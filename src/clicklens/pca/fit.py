"""From a table to ordered, orthonormal principal components.

The table is centred and scaled to a norm of 1, so that neither descent depends on its units. A
descent finds the subspace; a QR and a small SVD then turn it into components.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from clicklens.errors import ClicklensError
from clicklens.pca import gd, sgd
from clicklens.pca.epoch import Array, Epoch
from clicklens.progress import Progress

Method = Literal["sgd", "gd"]


@dataclass(frozen=True)
class PcaFit:
    """A fit: the table is approximately `mean + scores @ components`."""

    components: Array
    """K x columns, orthonormal, strongest first; the largest entry of each is positive."""
    scores: Array
    """Rows x K: each centred row projected on the components."""
    mean: Array
    """What was subtracted from each column; zeros without centring."""
    loss: float
    """The summed squared error of `scores` and `components`."""
    loss_by_epoch: Array
    """The descent's own loss. The final projection can only improve on its last value."""
    total: float
    """The summed squares of the centred table: the loss with no component."""
    step_size: float
    converged: bool
    """Whether the descent reached a plateau, rather than its limit of epochs."""

    @property
    def epochs(self) -> int:
        return len(self.loss_by_epoch)

    @property
    def explained_variance(self) -> Array:
        return np.asarray(np.sum(self.scores**2, axis=0) / max(len(self.scores) - 1, 1))

    @property
    def explained_variance_ratio(self) -> Array:
        return np.asarray(np.sum(self.scores**2, axis=0) / self.total)


def fit_pca(
    table: ArrayLike | sparse.sparray | sparse.spmatrix,
    components: int,
    *,
    method: Method = "gd",
    center: bool = True,
    step_size: float | None = None,
    max_epochs: int = 5000,
    tolerance: float = 1e-7,
    seed: int = 0,
    progress: Progress | None = None,
) -> PcaFit:
    """Minimise |X - Z V|² over Z and V of rank `components`.

    A sparse table stays sparse under `method="gd", center=False`; centring and SGD need every
    cell. The step size is relative to the strength of each component, so it has no unit. The
    descent stops once an ideal step would gain less than `tolerance` times the loss.
    """
    if method not in ("sgd", "gd"):
        raise ValueError(f"method must be 'sgd' or 'gd', not {method!r}")
    if max_epochs < 1 or not (step_size is None or step_size > 0):
        raise ValueError("max_epochs and step_size must be positive")
    unit, mean, norm = _normalise(_as_table(table, dense=center or method == "sgd"), center)
    _check_rank(components, unit.shape)

    losses = []
    for epoch in islice(_descend(unit, components, method, step_size, seed), max_epochs):
        losses.append(epoch.loss)
        if progress:
            progress(len(losses), max_epochs)
        if epoch.is_on_plateau(tolerance):
            break

    scores, axes = _principal_axes(unit, epoch.v)
    return PcaFit(
        components=axes,
        scores=scores * norm,
        mean=mean,
        loss=gd.projection_loss(unit, scores, axes) * norm**2,
        loss_by_epoch=np.array(losses) * norm**2,
        total=norm**2,
        step_size=step_size or (sgd if method == "sgd" else gd).DEFAULT_STEP_SIZE,
        converged=epoch.is_on_plateau(tolerance),
    )


def _as_table(
    table: ArrayLike | sparse.sparray | sparse.spmatrix, dense: bool
) -> Array | sparse.csr_array:
    """A float64 copy, which later steps may change in place."""
    if sparse.issparse(table):
        copy = sparse.csr_array(table, dtype=np.float64, copy=True)
        copy.sum_duplicates()
        return copy.toarray() if dense else copy
    return np.array(table, dtype=np.float64, order="C")


def _normalise(
    table: Array | sparse.csr_array, center: bool
) -> tuple[Array | sparse.csr_array, Array, float]:
    """The table centred and scaled to a norm of 1, with the mean and the norm that it had."""
    if table.ndim != 2 or 0 in table.shape:
        raise ClicklensError(f"PCA needs a table with rows and columns, not shape {table.shape}.")
    values = table if isinstance(table, np.ndarray) else table.data
    if not np.isfinite(values).all():
        raise ClicklensError("PCA needs a finite number in every cell. Fill or drop the gaps.")
    mean = np.zeros(table.shape[1])
    if center:
        # Going through the first row makes a constant column exactly zero.
        mean += values[0]
        values -= mean
        mean += (rest := values.mean(axis=0))
        values -= rest
    with np.errstate(over="ignore"):
        norm = float(np.linalg.norm(values))
    if not values.any():
        what = "all rows of the table are equal" if center else "the table holds only zeros"
        raise ClicklensError(f"PCA has nothing to explain: {what}.")
    if not 1e-150 < norm < 1e150:
        raise ClicklensError("The table's values are too large or too small to square. Rescale it.")
    values /= norm
    return table, mean, norm


def _check_rank(components: int, shape: tuple[int, ...]) -> None:
    if not 1 <= components <= min(shape):
        raise ClicklensError(
            f"Cannot find {components} components in a table of {shape[0]:,} rows and "
            f"{shape[1]:,} columns. Ask for between 1 and {min(shape):,}."
        )


def _descend(
    table: Array | sparse.csr_array, rank: int, method: Method, step_size: float | None, seed: int
) -> Iterator[Epoch]:
    """Start from small random factors: at zero, both gradients are zero."""
    rng = np.random.default_rng(seed)
    rows, columns = table.shape
    z = rng.normal(scale=0.3 / np.sqrt(rows * rank), size=(rows, rank))
    v = rng.normal(scale=0.3 / np.sqrt(columns), size=(rank, columns))
    if method == "sgd":
        return sgd.descend(np.asarray(table), z, v, step_size, rng)
    return gd.descend(table, z, v, step_size)


def _principal_axes(table: Array | sparse.csr_array, v: Array) -> tuple[Array, Array]:
    """Scores and components that span the rows of V, with uncorrelated scores."""
    basis, _ = np.linalg.qr(v.T)
    projected = table @ basis
    rotation = np.linalg.svd(projected, full_matrices=False).Vh
    axes = rotation @ basis.T
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return projected @ rotation.T * signs, axes * signs[:, None]
