"""The same treatment for every model: trials judged on validation, then one final fit.

A trial learns from the training ratings alone. The final fit takes the best trial's settings,
and learns from training and validation together. No model that is judged has read a test rating.

The trials' budget is counted in work that each model estimates from the sizes of the data. No
clock is read, so a busy machine makes the same trials as an idle one.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clicklens.progress import Progress, no_progress
from clicklens.recsys.cores import own_turn
from clicklens.recsys.formulas import figure
from clicklens.recsys.grid import HillClimb, Point
from clicklens.recsys.matrix import RatingMatrix
from clicklens.recsys.metrics import NDCG, RMSE, Metric, ranking_goal
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import Fit, Recommender, Training
from clicklens.recsys.ranking import Fold
from clicklens.recsys.results import FitRecord, TrialResult, TuningOutcome, TuningState
from clicklens.recsys.splits import RatingSplit
from clicklens.settings.recsys import Recsys, TuningSettings

WORK_PER_SECOND = 1e9


@dataclass(frozen=True)
class Plan:
    """All the settings that decide one model's fit."""

    name: str
    own: Any
    """The model's section of the settings. What is None there is left to tuning."""
    tuning: TuningSettings
    settings_of: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, name: str, settings: Recsys, fitted: Mapping[str, FitRecord] | None = None
    ) -> "Plan":
        """`fitted` has the records of the models that this one builds on."""
        others = {
            other: getattr(settings, other).model_copy(update=record.settings)
            for other, record in (fitted or {}).items()
        }
        return cls(name, getattr(settings, name, None), settings.tuning, others)

    @property
    def kind(self) -> type[Recommender]:
        return MODELS[self.name]

    def goal(self, fold: Fold) -> Metric:
        """What the trials are judged by. Ratings that do not differ can only be ranked."""
        goal = self.tuning.goal
        if goal == "own" or (goal == "rmse" and not self.kind.predicts_stars):
            goal = self.kind.goal
        if goal == "ranking" or not fold.known.is_graded:
            return ranking_goal(fold)
        return NDCG if goal == "order" else RMSE

    def describe(self) -> dict[str, Any]:
        sections = {"tuning": self.tuning, self.name: self.own, **self.settings_of}
        return {
            "model": self.name,
            "validated": ["ranking", "rmse"],  # a fit that was stored without these is made again
            "builds_on": {name: MODELS[name].code_version for name in self.settings_of},
            **{name: _as_dict(section) for name, section in sections.items()},
        }


def train(
    plan: Plan, split: RatingSplit, seed: int, progress: Progress = no_progress
) -> tuple[Recommender, FitRecord]:
    """The final model, and a record of how it was fitted."""
    kind = plan.kind
    with own_turn():
        started = time.perf_counter()
        final = Training(split.known, None, seed, progress, plan.settings_of)
        search = SettingsSearch(plan, final, split.validation)
        search.run()
        outcome = search.outcome()
        fit = kind.fit(final, search.best_settings)
        seconds = time.perf_counter() - started
    return fit.model, FitRecord(
        family=kind.family,
        summary=kind.summary,
        predicts_stars=kind.predicts_stars,
        seconds=seconds,
        settings=_as_dict(search.best_settings),
        trials=search.trials if len(search.trials) > 1 else [],
        tuning=outcome,
        curves=(search.best.curves if search.best else {}) | fit.curves,
        facts=fit.facts,
    )


def refit(
    name: str, settings: Mapping[str, Mapping[str, Any]], ratings: RatingMatrix, seed: int
) -> Recommender:
    """A final fit on other ratings. `settings` has the model's, and those that it builds on."""
    sections = {
        model: field.annotation.model_construct(**values)
        for model, values in settings.items()
        if (field := Recsys.model_fields.get(model)) and field.annotation
    }
    own = sections.pop(name, None)
    with own_turn():
        return MODELS[name].fit(Training(ratings, seed=seed, settings_of=sections), own).model


class SettingsSearch:
    """One model's trials. It climbs the model's grid until no step helps, or the budget ends."""

    def __init__(self, plan: Plan, final: Training, fold: Fold) -> None:
        self._plan, self._fold, self._goal = plan, fold, plan.goal(fold)
        self._training = replace(final, ratings=fold.known, validation=fold)
        grid = plan.kind.grid(fold.known)
        self._open = {name: grid[name] for name in grid if getattr(plan.own, name) is None}
        self._climb = HillClimb(self._open)
        self._spent = 0.0
        self.trials: list[TrialResult] = []
        self.best: Fit[Any] | None = None

    def run(self) -> None:
        while len(self._fold.held_out) and (point := self._next()) is not None:
            self._try(point)

    @property
    def best_settings(self) -> Any:
        return self._settings(self._climb.best, self.best.chosen if self.best else {})

    def outcome(self) -> TuningOutcome:
        climb, best, trials = self._climb, self.best, len(self.trials)
        state: TuningState
        if not self._open and not self._plan.kind.validates:
            state = "fixed"
        elif not trials or (self._open and trials == 1):
            state = "not tuned"
        else:
            state = "cut short" if climb.neighbours() else "tuned"
        return TuningOutcome(
            state=state,
            trials=trials,
            work_seconds=self._spent,
            edges=[*(climb.edges() if trials > 1 else ()), *(best.edges if best else ())],
            **self._validation_figures(),
        )

    def _validation_figures(self) -> dict[str, Any]:
        """What the choice between models rests on. A model that had no trial is fitted for it."""
        kind, fold = self._plan.kind, self._fold
        if not len(fold.held_out):
            return {}
        model = (self.best or kind.fit(self._training, self.best_settings)).model
        metrics = {"ranking": ranking_goal(fold)}
        if kind.predicts_stars and not fold.known.is_implicit:
            metrics["rmse"] = RMSE
        figures = {name: figure(model, fold, metric) for name, metric in metrics.items()}
        return {name: value for name, value in figures.items() if np.isfinite(value)}

    def _next(self) -> Point | None:
        tuning, climb = self._plan.tuning, self._climb
        if not self.trials:
            # A single trial compares nothing, so it is run only if `fit` itself uses validation.
            has_one_trial = tuning.trials == 1 or (
                tuning.trials is None and 2 * self._cost(climb.best) > tuning.budget
            )
            return None if has_one_trial and not self._plan.kind.validates else climb.best
        if tuning.trials is not None:
            return next(climb.untried(), None) if len(self.trials) < tuning.trials else None
        left = tuning.budget - self._spent
        return next((point for point in climb.neighbours() if self._cost(point) <= left), None)

    def _try(self, point: Point) -> None:
        fit = self._plan.kind.fit(self._training, self._settings(point, {}))
        value = float(np.nan_to_num(figure(fit.model, self._fold, self._goal)))
        self._spent += self._cost(point)
        self._climb.record(point, self._goal.sign * value)
        if self._climb.best == point:
            self.best = fit
        settings = _as_dict(self._settings(point, fit.chosen))
        self.trials.append(TrialResult(settings=settings, goal=self._goal.key, value=value))

    def _settings(self, point: Point, chosen: Mapping[str, Any]) -> Any:
        own = self._plan.own
        return own and own.model_copy(update={**self._climb.settings(point), **chosen})

    def _cost(self, point: Point) -> float:
        """The cost of fitting and evaluating, in seconds on two idle cores."""
        fitting = self._plan.kind.work(self._fold.known, self._settings(point, {}))
        return float(fitting + self._fold.work) / WORK_PER_SECOND


def _as_dict(section: Any) -> dict[str, Any]:
    return {} if section is None else dict(section.model_dump())
