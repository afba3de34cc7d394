"""Gaussian factorization of the rated cells by CCD++ (Yu, Hsieh, Si and Dhillon).

It minimises Σ (r_ui − w_u · h_i)² + λ Σ n_u |w_u|² + λ Σ n_i |h_i|², n being the number of
ratings. One factor at a time is added back to the residual, refitted in closed form from each
side in turn, and taken out again.
"""

from typing import Self

import numpy as np
from numba import prange

from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix, Rows
from clicklens.recsys.models.base import Curve, Fit, Training, require_ratings
from clicklens.recsys.models.factorization import (
    RatingFactorization,
    average_if_cold,
    squared_error,
)
from clicklens.settings.recsys import PenalisedSettings
from clicklens.threads import kernel, parallel_kernel

ALTERNATIONS = 3
PATIENCE = 3


class Ccd(RatingFactorization):
    summary = "cyclic coordinate descent, which learns tastes from the ratings that users gave"
    family = "Gaussian"
    code_version = 2
    validates = True
    goal = "rmse"

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        """The penalty starts higher where the ratings vary more, and where rows have fewer."""
        per_row = len(ratings) / sum(ratings.shape)
        penalty = 0.2 * (float(ratings.stars.std()) or 1) / per_row**0.25
        return {
            "penalty": Axis.around(penalty, 1.3, steps=8),
            "factors": Axis((2, 5, 10, 20, 40, 80, 160), 40),
        }

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: PenalisedSettings) -> float:
        per_factor = 3.5 * len(ratings) + 40 * sum(ratings.shape) + 2e5
        return settings.sweeps * settings.factors * per_factor

    @classmethod
    def fit(cls, training: Training, settings: PenalisedSettings) -> Fit[Self]:
        ratings = training.ratings
        require_ratings(ratings)
        descent = Descent(ratings, settings, training.seed)
        errors: Curve = []
        best_sweep, best = 0, None
        for sweep in range(1, settings.sweeps + 1):
            descent.sweep()
            training.progress(sweep, settings.sweeps)
            if training.validation is None:
                continue
            factors = descent.factors()
            errors.append((sweep, squared_error(training.validation.held_out, *factors) ** 0.5))
            if errors[-1][1] == min(error for _, error in errors):
                best_sweep, best = sweep, factors
            elif sweep - best_sweep >= PATIENCE:
                break
        model = cls.of(ratings, *(best or descent.factors()))
        curves = {"validation RMSE": errors}
        return Fit(model, {"sweeps": best_sweep}, curves) if best else Fit(model)


class Descent:
    """Each factor is stored as a row, since each step reads one factor of every user or item.

    The residual is the ratings less every factor but the one that is being refitted. It is kept
    twice, in the users' order and the items', so that either side reads it in sequence.
    """

    def __init__(self, ratings: RatingMatrix, settings: PenalisedSettings, seed: int) -> None:
        self.ratings = ratings
        size = settings.factors, ratings.shape[0]
        self.users = 0.1 * np.random.default_rng(seed).random(size, np.float32)
        self.items = np.zeros((settings.factors, ratings.shape[1]), np.float32)
        sides = ratings.by_user, ratings.by_item
        self._by_user, self._by_item = (rows._replace(values=rows.values.copy()) for rows in sides)
        self._refitted = tuple(np.zeros(size, np.float32) for size in ratings.shape)
        self._user_penalty, self._item_penalty = (
            (settings.penalty * np.maximum(n, 1)).astype(np.float32)
            for n in (ratings.per_user, ratings.per_item)
        )

    def sweep(self) -> None:
        for w, h in zip(self.users, self.items, strict=True):
            # Add this factor back to the residual, and subtract the one that was refitted last.
            last_w, last_h = self._refitted
            if not np.shares_memory(w, last_w):
                _exchange(self._by_user, w, h, last_w, last_h)
                _exchange(self._by_item, h, w, last_h, last_w)
            for _ in range(ALTERNATIONS):
                _refit(self._by_item, h, w, self._item_penalty)
                _refit(self._by_user, w, h, self._user_penalty)
            self._refitted = w, h

    def factors(self) -> tuple[Floats, Floats]:
        return (
            average_if_cold(self.users.T, self.ratings.per_user),
            average_if_cold(self.items.T, self.ratings.per_item),
        )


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
def _refit(rows: Rows, own: Floats, other: Floats, penalties: Floats) -> None:
    """Set each row's factor to Σ residual x other / (penalty + Σ other²), over its rated cells."""
    starts, columns, residual, blocks = rows
    for block in prange(len(blocks) - 1):
        for row in range(blocks[block], blocks[block + 1]):
            products = squares = np.float32(0)
            for cell in range(starts[row], starts[row + 1]):
                value = other[columns[cell]]
                products += residual[cell] * value
                squares += value * value
            own[row] = products / (penalties[row] + squares)
