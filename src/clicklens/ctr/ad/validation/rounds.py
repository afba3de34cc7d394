"""One round of validation: learn on training jobs, choose on validation, then touch test once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.posterior import fit_strength
from clicklens.ctr.ad.training.penalties import PenaltySearch, PenaltyTrial
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.validation.divergence import Observed
from clicklens.ctr.ad.validation.results import (
    CalibrationBins,
    PathPoint,
    RecordsGain,
    RoundResult,
    gain_over,
)
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.ctr.features.records import Records
from clicklens.settings import Settings

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Round:
    model: AdModel
    figures: RoundResult


@dataclass(frozen=True)
class _Divergence:
    """Of the model and of the best constant, on the same jobs."""

    total: float
    mean: float
    baseline_mean: float

    @property
    def gain(self) -> float:
        return gain_over(self.baseline_mean, self.mean)


def validate(
    train: Window,
    valid: Window,
    test: Window,
    settings: Settings,
    random: np.random.Generator,
    *,
    repeat: int = 1,
    split: str = "job",
) -> Round:
    """`repeat` and `split` only label the result."""
    trainer = Trainer.learn(train, settings, random)
    kept = {"train": train.kept(), "valid": valid.kept(), "test": test.kept()}
    examples = trainer.training_examples()
    search = PenaltySearch(trainer, examples, trainer.held_out_examples(kept["valid"]))
    best = search.run()
    kept_logits = trainer.kept_logits(examples, best.fitted)
    strength = settings.posterior.strength or 1.0
    model = trainer.model(best.fitted, kept_logits, best.penalties.scale, strength)
    valid_ctr, test_ctr = model.predict_past(valid), model.predict_past(test)
    if settings.posterior.strength is None:
        views = model.effective_views(valid.record.by_position)
        model = replace(model, strength=fit_strength(valid_ctr, views, valid.record.clicks))

    # The constant is fitted to the jobs that passed the filter, whose rates are biased upwards.
    # For a fair comparison the model uses the intercept that suits those jobs too.
    # Calibration judges the final intercept, which was refitted on all jobs.
    intercept = best.fitted.intercept
    if records := model.features.records:
        intercept = examples.best_intercept(kept_logits + records.lifts(kept["train"].jobs).sum(1))
    valid_logits, test_logits = (
        logit(p) + intercept - model.intercept for p in (valid_ctr, test_ctr)
    )
    observed = {part: Observed.of(jobs, model, settings) for part, jobs in kept.items()}
    constant = observed["train"].best_constant()
    on_valid = _judge(observed["valid"], valid_logits[valid.is_kept], constant)
    on_test = _judge(observed["test"], test_logits[test.is_kept], constant)
    worth = RecordsGain(), RecordsGain()
    if records:
        worth = _gains_of_records(trainer, records, test, test_logits, observed["test"])
    figures = RoundResult(
        repeat=repeat,
        split=split,
        train_jobs=len(kept["train"]),
        valid_jobs=len(kept["valid"]),
        test_jobs=len(kept["test"]),
        valid_kl_sum=on_valid.total,
        valid_kl_mean=on_valid.mean,
        valid_baseline_kl_mean=on_valid.baseline_mean,
        valid_gain=on_valid.gain,
        test_kl_sum=on_test.total,
        test_kl_mean=on_test.mean,
        test_gain=on_test.gain,
        baseline_kl_mean=on_test.baseline_mean,
        nonzero_weights=int(np.count_nonzero(model.coef)),
        strength=model.strength,
        penalties=best.penalties,
        path=[_path_point(trial, len(kept["valid"])) for trial in search.path],
        calibration=_calibration(model, test, test_ctr),
        valid_loss_by_scale=tuple(search.by_scale),
        employer_record=worth[0],
        repost_record=worth[1],
    )
    return Round(model, figures)


def _judge(observed: Observed, logits: Floats, constant: float) -> _Divergence:
    divergences, baseline = observed.divergences(expit(logits)), observed.divergences(constant)
    return _Divergence(float(divergences.sum()), float(divergences.mean()), float(baseline.mean()))


def _gains_of_records(
    trainer: Trainer, records: Records, test: Window, logits: Floats, observed: Observed
) -> tuple[RecordsGain, RecordsGain]:
    """What the employer's record adds for the test jobs that have one, and then the reposts'.

    Reposts stay on one side of a split. So a test job's are other test jobs, whose clicks serve
    this figure and no other.
    """
    of_employer, inherited = records.lifts(test.jobs).T
    informed = logits - inherited
    # The expected rates already allow for the employer.
    of_test = replace(trainer.records(test, expit(informed)), sigma=0.0)

    def worth(without: Floats, lift: Floats) -> RecordsGain:
        before, after = (
            observed.divergences(expit(z[test.is_kept]))[lift[test.is_kept] != 0]
            for z in (without, without + lift)
        )
        return RecordsGain(jobs=len(after), kl_with=after.sum(), kl_without=before.sum())

    return worth(informed - of_employer, of_employer), worth(
        informed, of_test.lifts(test.jobs)[:, 1]
    )


def _path_point(trial: PenaltyTrial, jobs: int) -> PathPoint:
    return PathPoint(
        sparsity=trial.penalties.sparsity,
        nonzero_weights=trial.nonzero_weights,
        valid_loss_mean=trial.valid_loss / jobs,
    )


def _calibration(model: AdModel, unfiltered: Window, ctr: Floats) -> CalibrationBins:
    record = unfiltered.record
    exposure = model.position.exposure(record.by_position)
    tenth = np.argsort(np.argsort(ctr, kind="stable")) * CALIBRATION_BINS // len(ctr)
    seen, predicted, observed = (
        np.bincount(tenth, values, CALIBRATION_BINS).tolist()
        for values in (exposure, exposure * ctr, record.clicks)
    )
    return CalibrationBins(exposure=seen, predicted=predicted, observed=observed)
