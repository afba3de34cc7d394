"""The logits that the ad model would give its own training jobs if it had not seen their clicks.

The search model learns from the same clicks. Given the plain logits, it would trust them too much.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from clicklens.ctr.ad.training.trainer import Examples, Trainer
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.folds import FOLDS, Folds
from clicklens.ctr.features import RATES
from clicklens.optim import Result


def logits_and_shifts(
    trainer: Trainer,
    examples: Examples,
    fitted: Result,
    sparsity: float,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The fit's `training_logits`, and each job's shift.

    That is its logit by weights fitted without its fold, less the logit that scoring gives it.
    The folds are of jobs, not employers, as a new ad mostly comes from a known employer. The
    records need no folds: they leave out the job's own clicks anyway.
    """
    window, fits = trainer.training.window, [fitted]
    fold = Folds.deal(np.arange(len(window)), random).of_job
    for left_out in range(FOLDS):
        loss = copy(examples.loss)
        loss.weights = loss.weights * (fold[window.is_kept] != left_out)
        fits.append(trainer.fit(replace(examples, loss=loss), 1.0, sparsity, start=fitted))
    logits = trainer.training_logits(examples, fits)
    shifts = logits[1:] - (logits[0] + _gain_from_own_clicks(trainer, fitted))
    shifts -= shifts.mean(axis=1, keepdims=True)
    return logits[0].copy(), shifts[fold, np.arange(len(window))]


def _gain_from_own_clicks(trainer: Trainer, fitted: Result) -> Floats:
    """Scoring gives a job the rates of all jobs, where training gave it those of other folds."""
    features, jobs, folds = trainer.features, trainer.training.window.jobs, trainer.training.folds
    is_rate = np.array([group.name in RATES for group in features.groups], bool)
    coef = trainer.coef(fitted) * is_rate[features.column_groups()]
    return features.logits(jobs, coef) - features.logits(jobs, coef, folds.of_job)
