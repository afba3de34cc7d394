"""PCA as a recommender: the best low-rank fit of the ratings, with zeros in the unrated cells."""

from typing import Self

import numpy as np

from clicklens.pca import fit_pca
from clicklens.recsys.grid import Axis, Grid
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.models.base import Fit, Training, UnsuitableDataError
from clicklens.recsys.models.factorization import Factorization, average_if_cold
from clicklens.settings.recsys import TruncatedSettings

MAX_EPOCHS = 40  # later epochs only swap components of almost equal variance


class Pca(Factorization):
    summary = "principal component analysis, which finds the main patterns in who chose what"
    family = "Gaussian"
    code_version = 2

    @classmethod
    def grid(cls, ratings: RatingMatrix) -> Grid:
        return {"factors": Axis((1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300), 20)}

    @classmethod
    def work(cls, ratings: RatingMatrix, settings: TruncatedSettings) -> float:
        per_factor = len(ratings) + (10 + settings.factors) * sum(ratings.shape)
        return MAX_EPOCHS / 2 * settings.factors * per_factor

    @classmethod
    def fit(cls, training: Training, settings: TruncatedSettings) -> Fit[Self]:
        ratings = training.ratings
        if not ratings.stars.any():
            raise UnsuitableDataError(
                "every training rating is 0, which it cannot tell from no rating"
            )
        pca = fit_pca(
            ratings.csr,
            min(settings.factors, *ratings.shape),
            method="gd",
            center=False,
            max_epochs=MAX_EPOCHS,
            tolerance=1e-5,
            seed=training.seed,
            progress=training.progress,
        )
        users = average_if_cold(pca.scores, ratings.per_user)
        items = np.ascontiguousarray(pca.components.T, np.float32)
        losses = [(epoch, float(loss)) for epoch, loss in enumerate(pca.loss_by_epoch, start=1)]
        return Fit(cls(users, items), curves={"squared error": losses})

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        return self.item_factors @ (stars @ self.item_factors[items])
