"""The final model, fitted on every job with penalties that the validation rounds correct."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.training.out_of_fold import logits_and_shifts
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.settings import Settings

_SAMPLE = 4_500  # jobs on which the variation is measured


class FinalFit(NamedTuple):
    model: AdModel
    shifts: Floats
    """For each of the window's jobs, as in out_of_fold.py. All are 0 without searches."""


def fit_final(
    window: Window,
    penalties: Penalties,
    strength: float,
    settings: Settings,
    *,
    has_searches: bool = False,
) -> FinalFit:
    random = np.random.default_rng(settings.seed)
    trainer = _corrected(Trainer.learn(window.viewed(), settings, random, _SAMPLE), penalties)
    examples, sparsity = trainer.training_examples(), penalties.sparsity
    fitted, shifts = trainer.fit(examples, 1.0, sparsity), np.zeros(len(window))
    if has_searches:
        viewed = window.record.views > 0
        logits, shifts[viewed] = logits_and_shifts(trainer, examples, fitted, sparsity, random)
    else:
        [logits] = trainer.training_logits(examples, [fitted])
    del examples  # at a million jobs, the design is most of the memory
    return FinalFit(trainer.model(fitted, logits, 1.0, strength), shifts)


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
