"""The final model: every job, at the penalties that the rounds chose."""

import numpy as np

from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.training.penalties import Penalties, fit_weights
from clicklens.ctr.training.trainer import Trainer
from clicklens.settings import Settings

_TOLERANCE = 1e-3


def fit_final(
    window: Window, penalties: Penalties, strength: float, settings: Settings
) -> CtrModel:
    trainer = Trainer.learn(window.viewed(), settings, np.random.default_rng(settings.seed))
    sigmas = penalties.by_column(trainer.features)
    fitted = fit_weights(trainer.training_examples(), sigmas, penalties.sparsity, _TOLERANCE)
    return trainer.model(fitted, strength)
