"""PCA as a recommender: the best low-rank fit of the ratings, with zeros in the unrated cells."""

from typing import ClassVar, Self

import numpy as np

from clicklens.pca import fit_pca
from clicklens.recsys.models.base import Factorization, Fit, StepsAside, Training, average_if_cold
from clicklens.settings.recsys import TruncatedSettings


class Pca(Factorization):
    summary = "Uncentred PCA, with zeros in the unrated cells"
    family = "Gaussian"
    search: ClassVar = {"factors": (5, 10, 15, 20, 30, 50, 80)}

    @classmethod
    def fit(cls, training: Training, settings: TruncatedSettings) -> Fit[Self]:
        ratings = training.ratings
        if not ratings.stars.any():
            raise StepsAside("every training rating is 0, which it cannot tell from no rating")
        pca = fit_pca(
            ratings.csr,
            min(settings.factors, *ratings.shape),
            method="gd",
            center=False,
            tolerance=1e-5,
            seed=training.seed,
            progress=training.progress,
        )
        users = average_if_cold(pca.scores, ratings.per_user)
        items = np.ascontiguousarray(pca.components.T, np.float32)
        losses = [(epoch, float(loss)) for epoch, loss in enumerate(pca.loss_by_epoch, start=1)]
        return Fit(cls(users, items), curves={"squared error": losses})
