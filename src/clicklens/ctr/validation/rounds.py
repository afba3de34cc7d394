"""One round of validation: learn on training jobs, choose on validation, then touch test once."""

from dataclasses import dataclass, replace

import numpy as np

from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.model.posterior import fit_strength
from clicklens.ctr.training.penalties import PenaltyTrial, Search
from clicklens.ctr.training.trainer import Trainer
from clicklens.ctr.validation.divergence import Observed, gain_over
from clicklens.ctr.validation.results import CalibrationBins, PathPoint, RoundResult
from clicklens.settings import Settings

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Round:
    model: CtrModel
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
    examples = trainer.training_examples(), trainer.held_out_examples(kept["valid"])
    search = Search(trainer.features, *examples, settings.training)
    search.run()
    model = trainer.model(search.best.fitted, strength=settings.posterior.strength or 1.0)
    if settings.posterior.strength is None:
        views = model.effective_views(valid.record.by_position)
        strength = fit_strength(model.predict_past(valid), views, valid.record.clicks)
        model = replace(model, strength=strength)

    # The constant is fitted to the jobs that passed the filter, which were luckier than most.
    # For a fair comparison the model uses the intercept that was fitted to those jobs too.
    # Calibration judges the final intercept, which was refitted on all jobs.
    fitted = replace(model, intercept=search.best.fitted.intercept)
    constant = Observed.of(kept["train"], fitted, settings).best_constant()
    on_valid = _judge(fitted, constant, kept["valid"], settings)
    on_test = _judge(fitted, constant, kept["test"], settings)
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
        penalties=search.best.penalties,
        path=[_path_point(trial, len(kept["valid"])) for trial in search.path],
        calibration=_calibration(model, test),
    )
    return Round(model, figures)


def _judge(model: CtrModel, constant: float, kept: Window, settings: Settings) -> _Divergence:
    observed = Observed.of(kept, model, settings)
    divergences = observed.divergences(model.predict_past(kept))
    baseline = observed.divergences(constant)
    return _Divergence(float(divergences.sum()), float(divergences.mean()), float(baseline.mean()))


def _path_point(trial: PenaltyTrial, jobs: int) -> PathPoint:
    return PathPoint(
        sparsity=trial.penalties.sparsity,
        nonzero_weights=int(np.count_nonzero(trial.fitted.coef)),
        valid_loss_mean=trial.valid_loss / jobs,
    )


def _calibration(model: CtrModel, unfiltered: Window) -> CalibrationBins:
    ctr, record = model.predict_past(unfiltered), unfiltered.record
    exposure = model.position.exposure(record.by_position)
    tenth = np.argsort(np.argsort(ctr, kind="stable")) * CALIBRATION_BINS // len(ctr)
    seen, predicted, observed = (
        np.bincount(tenth, values, CALIBRATION_BINS).tolist()
        for values in (exposure, exposure * ctr, record.clicks)
    )
    return CalibrationBins(exposure=seen, predicted=predicted, observed=observed)
