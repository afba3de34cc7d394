"""From a table to ordered, orthonormal principal components.

The table is centred and scaled to a norm of 1, so that neither descent depends on its units. A
descent finds the subspace; a QR and a small SVD then turn it into components.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from clicklens.pca import gd, sgd
from clicklens.pca.epoch import Array, squared_norm
from clicklens.pca.table import AnyTable, prepare, project
from clicklens.progress import Progress, no_progress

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
        """What the fit takes off the loss, shared among the components by their variance."""
        squares = np.sum(self.scores**2, axis=0)
        return np.asarray(squares / (squares.sum() or 1) * max(1 - self.loss / self.total, 0))

    def project(self, rows: ArrayLike) -> Array:
        """The scores of new rows, which may have missing cells (NaN)."""
        return project(np.atleast_2d(np.asarray(rows, float)) - self.mean, self.components)


def fit_pca(
    table: AnyTable,
    components: int,
    *,
    method: Method = "gd",
    center: bool = True,
    step_size: float | None = None,
    max_epochs: int = 5000,
    tolerance: float = 1e-7,
    seed: int = 0,
    progress: Progress = no_progress,
) -> PcaFit:
    """Minimise |X - Z V|² over Z and V of rank `components`.

    A sparse table stays sparse under `method="gd", center=False`; centring and SGD need every
    cell. Under `method="sgd"`, a NaN is a missing cell, and is left out of the loss.

    The step size is relative to the strength of each component, so it has no unit. The descent
    stops once an ideal step would gain less than `tolerance` times the loss.
    """
    if method not in ("sgd", "gd"):
        raise ValueError(f"method must be 'sgd' or 'gd', not {method!r}")
    if max_epochs < 1 or not (step_size is None or step_size > 0):
        raise ValueError("max_epochs and step_size must be positive")
    is_sgd = method == "sgd"
    unit, mean, norm = prepare(table, components, center=center, dense=is_sgd, allows_gaps=is_sgd)
    unit /= norm
    has_gaps = is_sgd and bool(np.isnan(unit).any())
    offsets = np.zeros(len(mean)) if has_gaps and center else None

    # Start from small random factors: at zero, both gradients are zero.
    rng, (rows, columns) = np.random.default_rng(seed), unit.shape
    z = rng.normal(scale=0.3 / np.sqrt(rows * components), size=(rows, components))
    v = rng.normal(scale=0.3 / np.sqrt(columns), size=(components, columns))
    step = step_size or (sgd if is_sgd else gd).DEFAULT_STEP_SIZE
    if is_sgd:
        descent = sgd.descend(np.asarray(unit), z, v, step, rng, offsets)
    else:
        descent = gd.descend(unit, z, v, step)

    losses = []
    for epoch in islice(descent, max_epochs):
        losses.append(epoch.loss)
        progress(len(losses), max_epochs)
        if epoch.is_on_plateau(tolerance):
            break

    basis = np.linalg.qr(epoch.v.T).Q.T
    if has_gaps:
        rest = np.asarray(unit) - (0 if offsets is None else offsets)
        scores = project(rest, basis)
        loss = squared_norm(sgd.residuals(rest, scores, basis))
        if offsets is not None:
            mean += (offsets + scores.mean(axis=0) @ basis) * norm
            scores -= scores.mean(axis=0)
    else:
        scores = unit @ basis.T
        loss = gd.projection_loss(unit, scores, basis)
    scores, axes = in_principal_form(scores, basis)
    return PcaFit(
        components=axes,
        scores=scores * norm,
        mean=mean,
        loss=loss * norm**2,
        loss_by_epoch=np.array(losses) * norm**2,
        total=norm**2,
        step_size=step,
        converged=epoch.is_on_plateau(tolerance),
    )


def in_principal_form(scores: Array, basis: Array) -> tuple[Array, Array]:
    """The same product, turned so that the scores are uncorrelated and the strongest is first."""
    rotation = np.linalg.svd(scores, full_matrices=False).Vh
    axes = rotation @ basis
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return scores @ rotation.T * signs, axes * signs[:, None]
