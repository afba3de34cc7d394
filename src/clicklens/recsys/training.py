"""The same treatment for every model: trials judged on validation, then one final fit.

A trial learns from the training ratings alone. The final fit takes the best trial's settings,
and learns from training and validation together. Nothing here reads a test rating.
"""

import itertools
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from clicklens.documents import StoredFiles
from clicklens.progress import Progress, no_progress
from clicklens.recsys.metrics import NDCG, NDCG_AT_10, RMSE, Metric, per_user, pool
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import Curve, Recommender, Training
from clicklens.recsys.ranking import rank
from clicklens.recsys.results import FitRecord, TrialResult
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.turns import own_turn
from clicklens.settings.recsys import Recsys

GOALS = {"ranking": NDCG_AT_10, "order": NDCG, "rmse": RMSE}


@dataclass(frozen=True)
class Plan:
    """All the settings that decide one model's fit."""

    name: str
    own: Any
    settings_of: Mapping[str, Any]
    trials: int
    goal: Metric

    @classmethod
    def of(cls, name: str, settings: Recsys) -> "Plan":
        kind, tuning = MODELS[name], settings.tuning
        others = {other: getattr(settings, other) for other in kind.builds_on}
        trials = tuning.trials if kind.search else 1
        is_own = tuning.goal == "own" or (tuning.goal == "rmse" and not kind.predicts_stars)
        goal = GOALS[kind.goal if is_own or trials == 1 else tuning.goal]
        return cls(name, getattr(settings, name, None), others, trials, goal)

    def describe(self) -> dict[str, Any]:
        sections = {self.name: self.own, **self.settings_of}
        return {
            "model": self.name,
            "trials": self.trials,
            "goal": self.goal.key,
            "builds_on": {name: MODELS[name].code_version for name in self.settings_of},
            **{name: _as_dict(section) for name, section in sections.items()},
        }

    def candidates(self, seed: int) -> list[Any]:
        """Its own settings first, then others from its grid, drawn without replacement."""
        if self.trials == 1:
            return [self.own]
        search = MODELS[self.name].search
        points = (
            dict(zip(search, point, strict=True)) for point in itertools.product(*search.values())
        )
        grid = [self.own.model_copy(update=point) for point in points]
        shuffled = (grid[n] for n in np.random.default_rng(seed).permutation(len(grid)))
        return [self.own, *(other for other in shuffled if other != self.own)][: self.trials]


@dataclass(frozen=True)
class TuningTrial:
    settings: Any
    """The candidate's, with what the model itself chose on validation."""
    value: float
    curves: dict[str, Curve]


def train(
    plan: Plan, split: RatingSplit, seed: int, progress: Progress = no_progress
) -> tuple[Recommender, FitRecord]:
    """The final model, and a record of how it was fitted."""
    kind = MODELS[plan.name]
    with own_turn():
        started = time.perf_counter()
        final, trials = Training(split.known, None, seed, progress, plan.settings_of), []
        if (kind.validates or plan.trials > 1) and len(split.validation):
            training = replace(final, ratings=split.train, validation=split.validation)
            trials = [_try(plan, candidate, training, split) for candidate in plan.candidates(seed)]
        best = max(
            trials, key=lambda t: plan.goal.sign * t.value, default=TuningTrial(plan.own, 0, {})
        )
        fit = kind.fit(final, best.settings)
        seconds = time.perf_counter() - started
    searched = [
        TrialResult(settings=_as_dict(trial.settings), goal=plan.goal.key, value=trial.value)
        for trial in trials
        if plan.trials > 1
    ]
    return fit.model, FitRecord(
        family=kind.family,
        summary=kind.summary,
        predicts_stars=kind.predicts_stars,
        seconds=seconds,
        settings=_as_dict(best.settings),
        trials=searched,
        curves=best.curves | fit.curves,
        facts=fit.facts,
    )


def save_model(model: Recommender, folder: Path) -> None:
    np.savez(folder / "model.npz", **vars(model))


def load_model(name: str, stored: StoredFiles) -> Recommender:
    with np.load(stored.file("model.npz")) as arrays:
        return MODELS[name](**arrays)


def _try(plan: Plan, candidate: Any, training: Training, split: RatingSplit) -> TuningTrial:
    """Fit one candidate. Its value on validation is needed only if there are others."""
    fit, value = MODELS[plan.name].fit(training, candidate), 0.0
    if plan.trials > 1:
        ranking = rank(fit.model.scores, split.train, split.validation)
        value = pool(plan.goal, per_user(plan.goal, ranking, split.validation), split.validation)
    return TuningTrial(
        candidate.model_copy(update=fit.chosen), float(np.nan_to_num(value)), fit.curves
    )


def _as_dict(section: Any) -> dict[str, Any]:
    return {} if section is None else dict(section.model_dump())
