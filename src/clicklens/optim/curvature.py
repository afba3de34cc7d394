"""An estimate of the loss's Hessian, from which L-BFGS starts in place of the identity.

Columns are centred on their curvature-weighted means, which uncouples them from the intercept.
The dense columns, where f, log f and f² nearly repeat each other, and the commonest sparse ones
keep their whole block of the Hessian, estimated from a sample of the rows. The others keep their
diagonal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clicklens.optim import algebra
from clicklens.optim.arrays import Floats, Indices
from clicklens.optim.design import Design

_BLOCK_WITH_SPARSE, _MAX_BLOCK = 80, 1024
_SAMPLE_SHARE, _SAMPLE_RANGE, _SAMPLE_PER_COLUMN = 0.2, (2048, 4096), 16
_COMMON_SHARE = 0.005
_STALE_DRIFT = 0.3


@dataclass(frozen=True)
class Curvature:
    """Second derivatives at one point, by the rows' logits and by the centred columns."""

    by_row: Floats
    total: float
    means: Floats
    diagonal: Floats
    block: Floats

    @classmethod
    def measure(
        cls, design: Design, by_row: Floats, least: Floats | float = 0.0, effort: int = 1
    ) -> Self:
        """`least` is a floor for the diagonal. More `effort` lets more columns into the block."""
        means, diagonal = design.moments(by_row)
        diagonal = np.maximum(diagonal, least)
        width = _block_width(design, effort * _BLOCK_WITH_SPARSE)
        size = int(np.clip(_SAMPLE_SHARE * len(by_row), *_SAMPLE_RANGE))
        rows, weights = _draw(by_row, max(size, _SAMPLE_PER_COLUMN * width))
        sample = design.sample(rows, width)
        sample -= means[:width, None]
        sample *= np.sqrt(np.append(weights, 0.0))
        block = algebra.gram(sample)
        # A column whose few large values the sample missed would look flat.
        np.fill_diagonal(block, np.maximum(block.diagonal(), diagonal[:width] / 2))
        return cls(by_row, float(by_row.sum()), means, diagonal, block)

    def is_stale(self, by_row: Floats) -> bool:
        """Whether the rows' curvatures have moved enough to be worth measuring again."""
        drift = np.abs(by_row - self.by_row).sum()
        return bool(drift > _STALE_DRIFT * min(self.total, by_row.sum()))


def _block_width(design: Design, wanted: int) -> int:
    dense, starts = len(design.tiles.dense), design.tiles.starts
    lengths = np.diff(starts[:, : max(wanted - dense, 0) + 1]).sum(axis=0)
    return min(dense + int((lengths > _COMMON_SHARE * design.shape[0]).sum()), _MAX_BLOCK)


def _draw(weights: Floats, size: int) -> tuple[Indices, Floats]:
    """About `size` rows, drawn in proportion to their weights, and their importance weights."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    chances = np.minimum(weights * (size / weights.sum()), 1.0)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(weights)) < chances)
    return rows, weights[rows] / chances[rows]
