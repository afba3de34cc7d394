"""From training jobs to a model: all that is learned before the weights, the fit, and after."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.folds import Folds
from clicklens.ctr.data.record import Record
from clicklens.ctr.data.window import Window
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.features.group import TrainingJobs
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.model.level import Level, flat_level, learn_level
from clicklens.ctr.model.position import PositionCurve, learn_position_curve
from clicklens.ctr.model.posterior import fit_strength
from clicklens.optim import Binomial, CrossEntropy, Design, Loss, Result, TruncatedBinomial
from clicklens.settings import Settings

_CALIBRATION_JOBS = 25_000


@dataclass(frozen=True)
class Examples:
    """Filtered jobs, ready for the solver."""

    design: Design
    loss: Loss
    offset: Floats
    employers: Ints

    def loss_by_employer(self, fitted: Result) -> Floats:
        logits = self.design.logits(fitted.coef, fitted.intercept) + self.offset
        return np.bincount(self.employers, self.loss.values(logits)).astype(float)


@dataclass(frozen=True)
class Trainer:
    """Everything that is estimated from the training jobs before the weights are fitted."""

    settings: Settings
    training: TrainingJobs
    features: FeatureSet
    position: PositionCurve
    level: Level
    shifts: Floats
    overall_rate: float
    overdispersion: float

    @classmethod
    def learn(cls, window: Window, settings: Settings, random: np.random.Generator) -> "Trainer":
        record, options = window.record, settings.training
        folds = Folds.deal(window.jobs.related_groups(), random)
        position = learn_position_curve(record, settings.position)
        exposure = position.exposure(record.by_position)
        rate = float(np.clip(record.clicks.sum() / exposure.sum(), 1e-9, 0.99))
        views = position.effective_views(record.by_position, rate)
        overdispersion = options.overdispersion
        if overdispersion is None:
            overdispersion = 1 / (1 + fit_strength(np.full(len(views), rate), views, record.clicks))
        weights = _tempered(views, overdispersion)
        level, shifts = (
            learn_level(record, exposure, weights, folds) if options.level else flat_level(record)
        )
        training = TrainingJobs(window, folds, exposure * np.exp(shifts), weights)
        features = FeatureSet.learn(training, settings)
        return cls(settings, training, features, position, level, shifts, rate, overdispersion)

    def training_examples(self) -> Examples:
        window = self.training.window
        design = Design(*self.features.matrices(self.training.kept, self.training.kept_folds))
        record = window.record.take(np.flatnonzero(window.is_kept))
        offset = self.shifts[window.is_kept]
        return Examples(design, self._loss(record), offset, self.training.kept.related_groups())

    def held_out_examples(self, kept: Window) -> Examples:
        design = Design(*self.features.matrices(kept.jobs))
        offset = self.level.over(kept.record)
        return Examples(design, self._loss(kept.record), offset, kept.jobs.related_groups())

    def model(self, fitted: Result, strength: float) -> CtrModel:
        refit = self.settings.training.refit_intercept
        return CtrModel(
            self.features,
            fitted.coef,
            self._calibrated_intercept(fitted.coef) if refit else float(fitted.intercept),
            self.level,
            self.position,
            self.overall_rate,
            strength,
            trained_on=self.training.window.jobs.attributes.select(["job_id"]),
        )

    def _loss(self, record: Record) -> Loss:
        views = self.position.effective_views(record.by_position, self.overall_rate)
        views = np.maximum(views, record.clicks)  # against rounding
        weights = _tempered(views, self.overdispersion)
        match self.settings.training.loss:
            case "cross_entropy":
                return CrossEntropy(record.clicks / views)
            case "binomial":
                return Binomial(views, record.clicks, weights)
            case "truncated":
                min_clicks = self.settings.filter.min_clicks
                return TruncatedBinomial(views, record.clicks, weights, min_clicks)

    def _calibrated_intercept(self, coef: Floats) -> float:
        """The intercept at which the unfiltered jobs' predicted clicks equal their clicks.

        Truncation alone still overestimates where the features leave variation unexplained.
        Jobs are weighted by raw views, because good jobs get good positions and seen views would
        favour them. The views are tempered, so that a few much-viewed jobs do not dominate.
        """
        jobs, record = self.training.window.jobs, self.training.window.record
        views = _tempered(record.views, self.overdispersion) * record.views
        rates = ratio(record.clicks, self.position.exposure(record.by_position))
        target = np.average(rates, weights=views).clip(1e-9, 1 - 1e-9)
        rows, weights = _sample_by_views(views)
        folds = self.training.folds.of_job[rows]
        logits = self.features.logits(jobs.take(rows), coef, folds) + self.shifts[rows]

        def excess(intercept: float) -> float:
            return float(np.average(expit(intercept + logits), weights=weights) - target)

        reach = 30 + np.abs(logits).max()
        return float(brentq(excess, -reach, reach))


def _tempered(views: Floats, overdispersion: float) -> Floats:
    """The weight of one view. Jobs vary more than a binomial allows, so further views add less."""
    return 1 / (1 + np.maximum(views - 1, 0) * overdispersion)


def _sample_by_views(views: Floats) -> tuple[Ints, Floats]:
    """Rows and their weights. With very many jobs, a sample in proportion to their views."""
    if len(views) <= _CALIBRATION_JOBS:
        return np.arange(len(views)), views
    marks = (np.arange(_CALIBRATION_JOBS) + 0.5) * views.sum() / _CALIBRATION_JOBS
    rows, hits = np.unique(np.searchsorted(np.cumsum(views), marks), return_counts=True)
    return rows, hits.astype(float)
