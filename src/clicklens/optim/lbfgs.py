"""The limited-memory estimate of the inverse Hessian (Nocedal 1980), on the free coordinates."""

from collections import deque

from clicklens.optim.algebra import add_multiple, dot, masked
from clicklens.optim.arrays import Floats, Mask
from clicklens.optim.preconditioner import Preconditioner

_PAIRS = 10


class Memory:
    """The latest steps, each with the change that it made in the gradient of the smooth part."""

    def __init__(self, preconditioner: Preconditioner) -> None:
        self._preconditioner = preconditioner
        self._pairs: deque[tuple[Floats, Floats]] = deque(maxlen=_PAIRS)

    def add(self, step: Floats, change: Floats) -> None:
        self._pairs.appendleft((step, change))

    def solve(self, vector: Floats, is_free: Mask) -> Floats:
        """H @ vector by the two-loop recursion, where H is the inverse of the free Hessian."""
        vector = masked(vector, is_free)
        used, is_any_fixed = [], not is_free.all()
        for step, change in self._pairs:
            if is_any_fixed:  # remove the part of the change that came from those coordinates
                change = self._preconditioner.add_coupling(change, -1, step, is_free)
            curvature = dot(step, change)
            if curvature > 0:
                share = dot(step, vector) / curvature
                add_multiple(vector, -share, change)
                used.append((step, change, curvature, share))
        vector = self._preconditioner.solve(vector, is_free)
        if used:
            _, change, curvature, _ = used[0]
            vector *= curvature / dot(change, self._preconditioner.solve(change, is_free))
        for step, change, curvature, share in reversed(used):
            add_multiple(vector, share - dot(change, vector) / curvature, step)
        return masked(vector, is_free)
