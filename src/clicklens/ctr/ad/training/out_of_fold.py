"""The logits that the ad model would give its own training jobs if it had not seen their clicks.

The search model learns from the same clicks. Given the plain logits, it would trust them too much.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from clicklens.ctr.ad.training.trainer import Examples, Trainer
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.folds import FOLDS, Folds
from clicklens.optim import Result


def out_of_fold_shifts(
    trainer: Trainer,
    examples: Examples,
    fitted: Result,
    sparsity: float,
    random: np.random.Generator,
) -> Floats:
    """For each training job, its logit by weights fitted without its fold, less its plain logit.

    The folds are of jobs, not employers, as a new ad mostly comes from a known employer. The
    records need no folds: they leave out the job's own clicks anyway.
    """
    window = trainer.training.window
    fold, coefs = Folds.deal(np.arange(len(window)), random).of_job, []
    for left_out in range(FOLDS):
        loss = copy(examples.loss)
        loss.weights = loss.weights * (fold[window.is_kept] != left_out)
        refitted = trainer.fit(replace(examples, loss=loss), 1.0, sparsity, start=fitted)
        coefs.append(trainer.coef(refitted))
    features, rate_folds = trainer.features, trainer.training.folds.of_job
    shifts = features.logits(window.jobs, np.column_stack(coefs), rate_folds)
    shifts -= features.logits(window.jobs, trainer.coef(fitted))[:, None]
    own: Floats = (shifts - shifts.mean(axis=0))[np.arange(len(window)), fold]
    return own
