"""What both descents report after each pass over the table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clicklens.errors import ClicklensError

Array = NDArray[np.float64]

# The descents see the table scaled to |X|² = 1, so a squared norm below this is rounding error.
ROUNDING = 1e-27


@dataclass(frozen=True)
class Epoch:
    """The state of a descent on |X - Z V|².

    `slope` is the squared gradient, in units of the loss: what the best possible step on Z plus
    the best possible step on V would gain. Unlike the change in loss from one epoch to the next,
    it does not mistake a tiny or a bouncing step for a plateau.
    """

    v: Array
    loss: float
    slope: float

    def is_on_plateau(self, tolerance: float) -> bool:
        return self.slope <= tolerance * self.loss + ROUNDING


class DivergenceError(ClicklensError):
    """The step size is too large to lower the loss. Its arguments: that size, and a safe one."""

    def __str__(self) -> str:
        step_size, safe_step_size = self.args
        return (
            f"PCA diverged: the step size {step_size:g} is too large for the loss to fall. "
            f"Leave the step size unset, or choose one of at most {safe_step_size:g}."
        )


def squared_norm(values: Array) -> float:
    return float(np.vdot(values, values))
