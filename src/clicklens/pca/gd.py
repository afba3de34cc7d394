"""Full gradient descent on |X - Z V|²: one step on V and one on Z in each epoch.

With E = X - Z V the gradients are -2 ZᵀE and -2 E Vᵀ. The curvature along V is 2 ZᵀZ, so a step
that is safe for the strongest component would barely move the weakest. But Z A and A⁻¹ V have the
same product for any invertible A. Before stepping on one factor we therefore make the other
orthonormal, which changes no prediction and makes the curvature 2 in every direction. Any step
size below 1 then lowers the loss, whatever the table's scale and spectrum.

E is never formed for a gradient, so a sparse table stays sparse.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from clicklens.pca.epoch import Array, DivergenceError, Epoch, squared_norm

# 0.5 lands on the best V for the present Z. Overshooting it speeds up the slow directions.
DEFAULT_STEP_SIZE = 0.75


def descend(table: Array | sparse.csr_array, z: Array, v: Array, step: float) -> Iterator[Epoch]:
    """Yield epochs without end. The table must have a norm of 1."""
    if step >= 1:  # A step multiplies the distance to the best factor by |1 - 2 step|.
        raise DivergenceError(step, DEFAULT_STEP_SIZE)
    transposed = table.T
    while True:
        z, v = orthonormalise(z, v)
        v_gradient = gradient(table, z, v)
        v = v - step * v_gradient

        # The step on Z is the step on V of the transposed problem, Xᵀ ≈ Vᵀ Zᵀ.
        vt, zt = orthonormalise(v.T, z.T)
        zt_gradient = gradient(transposed, vt, zt)
        best_zt = zt - zt_gradient / 2
        zt = zt - step * zt_gradient
        z, v = zt.T, vt.T

        loss = projection_loss(table, best_zt.T, v) + squared_norm(zt - best_zt)
        yield Epoch(v, loss, slope=(squared_norm(v_gradient) + squared_norm(zt_gradient)) / 4)


def gradient(table: Array | sparse.sparray, z: Array, v: Array) -> Array:
    """The gradient of the loss in V: -2 Zᵀ(X - Z V)."""
    return np.asarray(-2 * (z.T @ table - (z.T @ z) @ v))


def orthonormalise(z: Array, v: Array) -> tuple[Array, Array]:
    """Factors with the same product, the first with orthonormal columns."""
    q, r = np.linalg.qr(z)
    return q, r @ v


def projection_loss(table: Array | sparse.csr_array, scores: Array, v: Array) -> float:
    """|X - scores V|², given |X| = 1, orthonormal rows in V, and scores = X Vᵀ."""
    by_pythagoras = 1 - squared_norm(scores)
    if by_pythagoras > 1e-6 or not isinstance(table, np.ndarray):
        return max(by_pythagoras, 0.0)
    return squared_norm(table - scores @ v)  # The subtraction above has lost too many digits.
