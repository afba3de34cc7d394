"""One round of validation: learn on training jobs, choose on validation, then touch test once."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.model.posterior import fit_strength
from clicklens.ctr.training.penalties import PenaltyTrial, Search
from clicklens.ctr.training.trainer import Trainer
from clicklens.ctr.validation.divergence import Observed
from clicklens.settings import Settings

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Round:
    model: CtrModel
    figures: dict[str, Any]


def validate(
    train: Window, valid: Window, test: Window, settings: Settings, random: np.random.Generator
) -> Round:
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

    # Filtered jobs did better than their features foretell, and the constant is fitted to them.
    # So it meets the model as fitted to them too; calibration judges the refitted intercept.
    fitted = replace(model, intercept=search.best.fitted.intercept)
    constant = Observed.of(kept["train"], fitted, settings).best_constant()
    on_valid = _judge(fitted, constant, kept["valid"], settings)
    on_test = _judge(fitted, constant, kept["test"], settings)
    figures = {
        **{f"{part}_jobs": len(jobs) for part, jobs in kept.items()},
        **{f"valid_{name}": value for name, value in on_valid.items()},
        **{f"test_{name}": value for name, value in on_test.items() if name != "baseline_kl_mean"},
        "baseline_kl_mean": on_test["baseline_kl_mean"],
        "nonzero_weights": int(np.count_nonzero(model.coef)),
        "strength": model.strength,
        "penalties": asdict(search.best.penalties),
        "path": [_path_point(trial, len(kept["valid"])) for trial in search.path],
        "calibration": _calibration(model, test),
    }
    return Round(model, figures)


def _judge(model: CtrModel, constant: float, kept: Window, settings: Settings) -> dict[str, float]:
    observed = Observed.of(kept, model, settings)
    divergences = observed.divergences(model.predict_past(kept))
    mean, baseline = float(divergences.mean()), float(observed.divergences(constant).mean())
    return {
        "kl_sum": float(divergences.sum()),
        "kl_mean": mean,
        "baseline_kl_mean": baseline,
        "gain": 1 - mean / baseline if baseline > 1e-9 else 0.0,
    }


def _path_point(trial: PenaltyTrial, jobs: int) -> dict[str, float]:
    return {
        "sparsity": trial.penalties.sparsity,
        "nonzero_weights": int(np.count_nonzero(trial.fitted.coef)),
        "valid_loss_mean": trial.valid_loss / jobs,
    }


def _calibration(model: CtrModel, unfiltered: Window) -> dict[str, list[float]]:
    """Seen views, and predicted and observed clicks, for each tenth of the jobs by prediction."""
    ctr, record = model.predict_past(unfiltered), unfiltered.record
    exposure = model.position.exposure(record.by_position)
    tenth = np.argsort(np.argsort(ctr, kind="stable")) * CALIBRATION_BINS // len(ctr)
    sums = {"exposure": exposure, "predicted": exposure * ctr, "observed": record.clicks}
    return {name: np.bincount(tenth, x, CALIBRATION_BINS).tolist() for name, x in sums.items()}
