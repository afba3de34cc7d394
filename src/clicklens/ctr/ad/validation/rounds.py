"""One round of validation: learn on training jobs, choose on validation, then touch test once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.posterior import fit_strength
from clicklens.ctr.ad.training.penalties import PenaltySearch
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.validation.divergence import Observed
from clicklens.ctr.ad.validation.results import (
    CalibrationBins,
    GainOnAds,
    PathPoint,
    RecordsGain,
    RoundResult,
    gain_over,
)
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.copies import employer_keys
from clicklens.ctr.data.window import Window
from clicklens.ctr.features.records import Records
from clicklens.settings import Settings

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Round:
    model: AdModel
    figures: RoundResult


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
    held_out = trainer.held_out_examples(valid)
    search = PenaltySearch(trainer, examples, held_out)
    best = search.run()
    [logits] = trainer.training_logits(examples, [best.fitted])
    kept_logits = logits[train.is_kept]
    if settings.training.refit_intercept:
        of_valid = trainer.logits_of(held_out, best.fitted)[valid.is_kept]
        seen = trainer.variance(kept_logits, kept["train"].record.views)
        unseen = trainer.variance(of_valid, kept["valid"].record.views)
        trainer = replace(trainer, memorised=1 - unseen / seen if seen > unseen else 0.0)
    strength = settings.posterior.strength or 1.0
    model = trainer.model(best.fitted, logits, best.penalties.scale, strength)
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
    intercept += trainer.unseen_shift(kept_logits)
    valid_logits, test_logits = (
        logit(p) + intercept - model.intercept for p in (valid_ctr, test_ctr)
    )
    observed = {part: Observed.of(jobs, model, settings) for part, jobs in kept.items()}
    constant = observed["train"].best_constant()
    valid_kl = observed["valid"].divergences(expit(valid_logits[valid.is_kept]))
    test_kl = observed["test"].divergences(expit(test_logits[test.is_kept]))
    valid_baseline = observed["valid"].divergences(constant).mean()
    employer_record = repost_record = RecordsGain()
    if records:
        employer_record, repost_record = _gains_of_records(
            trainer, records, test, test_logits, observed["test"]
        )
    test_baselines = observed["test"].divergences(constant)
    employers = employer_keys(kept["test"].jobs)
    is_known = np.isin(employers, employer_keys(train.jobs))
    known, new = (
        GainOnAds.of(int(is_one.sum()), test_kl[is_one].sum(), test_baselines[is_one].sum())
        for is_one in ((employers != 0) & is_known, (employers != 0) & ~is_known)
    )
    figures = RoundResult(
        repeat=repeat,
        split=split,
        train_jobs=len(kept["train"]),
        valid_jobs=len(kept["valid"]),
        test_jobs=len(kept["test"]),
        valid_kl_sum=valid_kl.sum(),
        valid_kl_mean=valid_kl.mean(),
        valid_baseline_kl_mean=valid_baseline,
        valid_gain=gain_over(valid_baseline, valid_kl.mean()),
        test_kl_sum=test_kl.sum(),
        test_kl_mean=test_kl.mean(),
        test_gain=gain_over(test_baselines.mean(), test_kl.mean()),
        baseline_kl_mean=test_baselines.mean(),
        nonzero_weights=int(np.count_nonzero(model.coef)),
        strength=model.strength,
        penalties=replace(best.penalties, memorised=trainer.memorised),
        path=[
            PathPoint(
                sparsity=trial.penalties.sparsity,
                nonzero_weights=int(np.count_nonzero(trainer.coef(trial.fitted))),
                valid_loss_mean=trial.valid_loss / len(kept["valid"]),
            )
            for trial in search.path
        ],
        calibration=_calibration(model, test, test_ctr),
        valid_loss_by_scale=tuple(search.by_scale),
        employer_record=employer_record,
        repost_record=repost_record,
        known_employers=known,
        new_employers=new,
    )
    return Round(model, figures)


def _gains_of_records(
    trainer: Trainer, records: Records, test: Window, logits: Floats, observed: Observed
) -> tuple[RecordsGain, RecordsGain]:
    """What the employer's record adds for the test jobs that have one, and then the reposts'.

    Reposts stay on one side of a split. So a test job's are other test jobs, whose clicks serve
    this figure and no other.
    """
    of_employer, inherited = records.lifts(test.jobs).T
    with_employer = logits - inherited
    # The expected rates already allow for the employer.
    of_test = replace(trainer.records(test, expit(with_employer)), sigma=0.0)

    def gain(without: Floats, lift: Floats) -> RecordsGain:
        before, after = (
            observed.divergences(expit(z[test.is_kept]))[lift[test.is_kept] != 0]
            for z in (without, without + lift)
        )
        return RecordsGain(jobs=len(after), kl_with=after.sum(), kl_without=before.sum())

    of_reposts = of_test.lifts(test.jobs)[:, 1]
    return gain(with_employer - of_employer, of_employer), gain(with_employer, of_reposts)


def _calibration(model: AdModel, unfiltered: Window, ctr: Floats) -> CalibrationBins:
    record = unfiltered.record
    exposure = model.position.exposure(record.by_position)
    tenth = np.argsort(np.argsort(ctr, kind="stable")) * CALIBRATION_BINS // len(ctr)
    seen, predicted, observed = (
        np.bincount(tenth, values, CALIBRATION_BINS).tolist()
        for values in (exposure, exposure * ctr, record.clicks)
    )
    return CalibrationBins(exposure=seen, predicted=predicted, observed=observed)
