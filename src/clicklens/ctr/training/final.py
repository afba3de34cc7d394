"""The final model: every job, at the scale and the sparsity that the rounds chose."""

import numpy as np

from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.training.penalties import Penalties
from clicklens.ctr.training.trainer import Trainer
from clicklens.settings import Settings

_TOLERANCE = 1e-3
_SAMPLE = 4_500  # jobs on which the variation is measured


def fit_final(
    window: Window, penalties: Penalties, strength: float, settings: Settings
) -> CtrModel:
    random = np.random.default_rng(settings.seed)
    trainer = Trainer.learn(window.viewed(), settings, random, _SAMPLE)
    examples = trainer.training_examples()
    fitted = trainer.fit(examples, penalties.scale, penalties.sparsity, _TOLERANCE)
    logits = trainer.kept_logits(examples, fitted)
    del examples  # at a million jobs, the design is most of the memory
    return trainer.model(fitted, logits, penalties.scale, strength)
