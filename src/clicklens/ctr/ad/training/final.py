"""The final model, fitted on every job with penalties that the validation rounds correct."""

from dataclasses import replace

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.training.out_of_fold import out_of_fold_shifts
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.settings import Settings

_SAMPLE = 4_500  # jobs on which the variation is measured


def fit_final(window: Window, penalties: Penalties, strength: float, settings: Settings) -> AdModel:
    return fit_for_searches(window, penalties, strength, settings, has_searches=False)[0]


def fit_for_searches(
    window: Window,
    penalties: Penalties,
    strength: float,
    settings: Settings,
    *,
    has_searches: bool = True,
) -> tuple[AdModel, Floats]:
    """The model, and the `out_of_fold_shifts` of the window's jobs: all 0 without searches."""
    random = np.random.default_rng(settings.seed)
    trainer = _corrected(Trainer.learn(window.viewed(), settings, random, _SAMPLE), penalties)
    examples = trainer.training_examples()
    fitted = trainer.fit(examples, 1.0, penalties.sparsity)
    logits = trainer.kept_logits(examples, fitted)
    shifts = np.zeros(len(window))
    if has_searches:
        viewed = window.record.views > 0
        shifts[viewed] = out_of_fold_shifts(trainer, examples, fitted, penalties.sparsity, random)
    del examples  # at a million jobs, the design is most of the memory
    return trainer.model(fitted, logits, 1.0, strength), shifts


def _corrected(trainer: Trainer, validated: Penalties) -> Trainer:
    """Move each sigma towards the validated one, by a factor of at most the validated scale.

    A round estimates its sigmas from a small sample, and its scale corrects their error. The final
    fit has a larger sample, so applying the whole scale again could overcorrect.
    """
    low, high = sorted([1.0, validated.scale])
    factors = {
        name: float(np.clip(validated.sigmas.get(name, sigma) / sigma, low, high))
        for name, sigma in trainer.sigmas(1.0).items()
    }
    sigmas = {name: sigma * factors[name] for name, sigma in trainer.variation.sigmas.items()}
    variation = replace(trainer.variation, sigmas=sigmas)
    return replace(trainer, variation=variation, memorised=validated.memorised)
