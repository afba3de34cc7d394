"""Implicit-feedback ALS (Hu, Koren and Volinsky 2008), from the implicit library.

A control: it is Gaussian like `ccd`, but fits every cell, with the stars as its confidence that a
rated one is 1.
"""

from typing import ClassVar, Self

from clicklens.recsys.models.base import Factorization, Fit, Training, average_if_cold
from clicklens.settings.recsys import PenalisedSettings
from clicklens.threads import cores


class Ials(Factorization):
    summary = "Implicit-feedback alternating least squares, on all cells"
    family = "control"
    predicts_stars = False
    search: ClassVar = {
        "factors": (16, 32, 64, 128),
        "penalty": (3, 10, 30, 60, 100),
    }

    @classmethod
    def fit(cls, training: Training, settings: PenalisedSettings) -> Fit[Self]:
        from implicit.cpu.als import AlternatingLeastSquares  # slow to import

        ratings = training.ratings
        als = AlternatingLeastSquares(
            factors=settings.factors,
            regularization=settings.penalty,
            iterations=settings.sweeps,
            num_threads=cores(),
            random_state=training.seed,
        )
        als.fit(
            ratings.csr,
            show_progress=False,
            callback=lambda sweep, *_: training.progress(sweep + 1, settings.sweeps),
        )
        return Fit(cls(average_if_cold(als.user_factors, ratings.per_user), als.item_factors))
