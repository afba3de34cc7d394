"""The final model: every job, at the penalties that the rounds chose."""

from datetime import date
from typing import Any

import numpy as np

from clicklens.ctr.data.window import Window
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.training.penalties import Penalties, fit_weights
from clicklens.ctr.training.trainer import Trainer
from clicklens.settings import Settings

_TOLERANCE = 1e-3
_POSITION_NOTES = {
    "not logged": "The logs have no position, so every view counts as seen.",
    "unidentified": "Too few clicked jobs were shown at more than one position to tell position "
    "from quality, so every view counts as seen. position.curve can supply the curve.",
}


def fit_final(
    window: Window, penalties: Penalties, strength: float, settings: Settings
) -> CtrModel:
    trainer = Trainer.learn(window.viewed(), settings, np.random.default_rng(settings.seed))
    sigmas = penalties.by_column(trainer.features)
    fitted = fit_weights(trainer.training_examples(), sigmas, penalties.sparsity, _TOLERANCE)
    return trainer.model(fitted, strength)


def describe(model: CtrModel) -> dict[str, Any]:
    """What a reader wants to know of a model, as JSON."""
    owner, level = model.features.column_groups(), model.level
    return {
        "jobs": len(model.trained_on),
        "overall_rate": model.overall_rate,
        "intercept": model.intercept,
        "strength": model.strength,
        "groups": [
            {
                "name": group.name,
                "features": int((owner == at).sum()),
                "nonzero_weights": int(np.count_nonzero(model.coef[owner == at])),
            }
            for at, group in enumerate(model.features.groups)
        ],
        "position": {"source": model.position.source, "seen": model.position.seen},
        "level": {"first_day": date.fromordinal(level.first_day), "shifts": level.shifts},
        "notes": _notes(model),
    }


def _notes(model: CtrModel) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for group, reason in model.features.left_out.items():
        by_reason.setdefault(reason, []).append(group)
    notes = [f"Features off, as {why}: {', '.join(groups)}." for why, groups in by_reason.items()]
    if model.position.source in _POSITION_NOTES:
        notes.append(_POSITION_NOTES[model.position.source])
    return notes
