"""From training jobs to a model: all that is learned before the weights, the fit, and after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.level import Level, flat_level, learn_level
from clicklens.ctr.ad.model.posterior import fit_strength
from clicklens.ctr.ad.training.calibration import calibrated_intercept, tempered
from clicklens.ctr.ad.training.variation import Variation
from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.copies import copy_numbers, near_copies
from clicklens.ctr.data.folds import Folds
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Record
from clicklens.ctr.data.window import Window
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.features.categories import Category
from clicklens.ctr.features.group import TrainingJobs
from clicklens.ctr.features.records import Records
from clicklens.ctr.position.curve import PositionCurve, learn_position_curve
from clicklens.optim import Binomial, CrossEntropy, Design, Loss, Result, TruncatedBinomial, fit
from clicklens.settings import Settings

_ROUND_SAMPLE = 750  # jobs on which a round measures the variation
_COLUMN_SHARE = 0.25  # of the variance between employers
TOLERANCE = 3e-3  # a tighter one takes longer on a large board, for little gain


@dataclass(frozen=True)
class Examples:
    """Jobs, ready for the solver."""

    design: Design
    loss: Loss
    offset: Floats
    refits_intercept: bool = False
    """Whether `total_loss` uses the intercept that suits these jobs, and not the fitted one."""

    def total_loss(self, fitted: Result) -> float:
        logits = self.design.logits(fitted.coef, fitted.intercept)
        if self.refits_intercept:
            logits = logits + self.best_intercept(logits)
        return self._loss_at(logits)

    def best_intercept(self, logits: Floats) -> float:
        return float(minimize_scalar(lambda z: self._loss_at(logits + z), bounds=(-20, 20)).x)

    def _loss_at(self, logits: Floats) -> float:
        return float(self.loss.values(logits + self.offset).sum())


@dataclass(frozen=True)
class Trainer:
    """Everything that is estimated from the training jobs before the weights are fitted.

    The fit has a column for each employer after those of the features, so that an employer's effect
    is not attributed to its words. Those weights are then dropped: `Records` takes their place.
    Wording also helps to predict a new employer's effect, which the columns must not hide. So they
    get only a share of the variance between employers, and the rest counts as noise of each ad.
    """

    settings: Settings
    training: TrainingJobs
    features: FeatureSet
    position: PositionCurve
    level: Level
    shifts: Floats
    overall_rate: float
    variation: Variation
    memorised: float = 0.0
    """As in `Penalties.memorised`."""

    @classmethod
    def learn(
        cls,
        window: Window,
        settings: Settings,
        random: np.random.Generator,
        sample: int = _ROUND_SAMPLE,
    ) -> "Trainer":
        record, options = window.record, settings.training
        folds = Folds.deal(window.jobs.related_groups(by_title=settings.cv.split != "job"), random)
        position = learn_position_curve(record, settings.position)
        exposure = position.exposure(record.by_position)
        rate = float(np.clip(record.clicks.sum() / exposure.sum(), 1e-9, 0.99))
        views = position.effective_views(record.by_position, rate)
        overdispersion = options.overdispersion
        if overdispersion is None:
            overdispersion = 1 / (1 + fit_strength(np.full(len(views), rate), views, record.clicks))
        weights = tempered(views, overdispersion)
        level, shifts = (
            learn_level(record, exposure, weights, folds) if options.level else flat_level(record)
        )
        training = TrainingJobs(window, folds, exposure * np.exp(shifts), weights, overdispersion)
        features = FeatureSet.learn(training, settings)
        variation = Variation({}, 0, 0, 0)
        if None in (options.sigma, options.overdispersion) or settings.features.records:
            variation = Variation.measure(training, features, views, shifts, sample, random)
        return cls(settings, training, features, position, level, shifts, rate, variation)

    def training_examples(self) -> Examples:
        training, is_kept = self.training, self.training.window.is_kept
        record = training.window.record
        views = self._views(record)[is_kept]
        loss = self._loss(views, record.clicks[is_kept], self._weights(training.kept, views))
        design = self._design(training.kept, training.kept_folds)
        return Examples(design, loss, self.shifts[is_kept])

    def held_out_examples(self, valid: Window) -> Examples:
        """Validation jobs: all of them if the intercept is to be refitted, else the filtered ones.

        An ad and its near-copies weigh as one ad. The weights must not depend on `variation`, which
        validation is there to check: a round that mistook its employers' effects for their wording
        would take its jobs to be independent, and outvote all the other rounds.
        """
        refit = self.settings.training.refit_intercept
        judged = valid if refit else valid.kept()
        views, clicks, ad = (
            self._views(judged.record),
            judged.record.clicks,
            near_copies(judged.jobs),
        )
        weights = tempered(np.bincount(ad, views).astype(float)[ad], self.training.overdispersion)
        loss = (Binomial if refit else self._loss)(views, clicks, weights)
        return Examples(self._design(judged.jobs), loss, self.level.over(judged.record), refit)

    def sigmas(self, scale: float) -> dict[str, float]:
        fixed, measured = self.settings.training.sigma, self.variation.sigmas
        if self.settings.training.loss == "cross_entropy":  # it counts each job as a single view
            scale *= float(np.sqrt(np.mean(self.training.weights * self.training.exposure)))
        return {group.name: fixed or scale * measured[group.name] for group in self.features.groups}

    def sigmas_by_column(self, scale: float) -> Floats:
        return np.array(list(self.sigmas(scale).values()))[self.features.column_groups()]

    def fit(
        self,
        train: Examples,
        scale: float,
        sparsity: float,
        start: Result | None = None,
        tol: float = TOLERANCE,
    ) -> Result:
        sigmas, employers = self.sigmas_by_column(scale), np.ones(len(self._employers))
        l1 = np.append(sparsity / sigmas, 0 * employers)
        l2 = np.append(sigmas, self._column_sigma * employers) ** -2.0
        return fit(
            train.design, train.loss, l1=l1, l2=l2, offset=train.offset, start=start, tol=tol
        )

    def coef(self, fitted: Result) -> Floats:
        """The weights of the features, without the employers'."""
        return fitted.coef[: len(fitted.coef) - len(self._employers)]

    def logits_of(self, examples: Examples, fitted: Result) -> Floats:
        """What the features alone add to the logits of these examples."""
        return examples.design.logits(np.append(self.coef(fitted), np.zeros(len(self._employers))))

    def training_logits(self, train: Examples, fits: Sequence[Result]) -> Floats:
        """The same as fits x training jobs, with those that the filter dropped."""
        window, coefs = self.training.window, np.column_stack(list(map(self.coef, fits)))
        logits, dropped = np.empty((len(fits), len(window))), np.flatnonzero(~window.is_kept)
        logits[:, window.is_kept] = [self.logits_of(train, fitted) for fitted in fits]
        folds = self.training.folds.of_job
        logits[:, dropped] = self.features.logits(window.jobs, coefs, folds, only=dropped).T
        return logits

    def model(self, fitted: Result, logits: Floats, scale: float, strength: float) -> AdModel:
        """`logits` are the fit's `training_logits`."""
        window, sigmas = self.training.window, self.sigmas(scale)
        coef, intercept = self.coef(fitted), float(fitted.intercept)
        groups = [replace(g, sigma=sigmas[g.name]) for g in self.features.groups]  # type: ignore[type-var]
        refit, has_records = self.settings.training.refit_intercept, self.settings.features.records
        if refit or has_records:
            of_all = window.record, self.position, self.training.overdispersion
            kept_logits, logits = logits[window.is_kept], logits + self.shifts
            if has_records:
                ctr = expit(logits + calibrated_intercept(logits, *of_all))
                records = self.records(window, ctr)
                logits += records.lifts(window.jobs).sum(axis=1)
                groups, coef = [records, *groups], np.append([1.0, 1.0], coef)
            if refit:
                intercept = calibrated_intercept(logits, *of_all) + self.unseen_shift(kept_logits)
        return AdModel(
            replace(self.features, groups=groups),
            coef,
            intercept,
            self.level,
            self.position,
            self.overall_rate,
            strength,
            trained_on=window.jobs.attributes.select(["job_id"]),
        )

    def unseen_shift(self, kept_logits: Floats) -> float:
        """What unseen ads need on top of an intercept that suits the training jobs.

        The weights have partly memorised the training jobs, whose logits therefore spread wider.
        A wider spread moves the mean rate towards one half, and the intercept makes up for that.
        """
        views, is_kept = self.training.window.record.views, self.training.window.is_kept
        kept_share = float(np.average(is_kept, weights=self.training.weights * views))
        excess = self.memorised * kept_share * self.variance(kept_logits, views[is_kept])
        return (0.5 - self.overall_rate) * excess

    def variance(self, logits: Floats, views: Floats) -> float:
        """Of these jobs' logits, with each job weighted by its tempered views."""
        weights = tempered(views, self.training.overdispersion) * views
        return float(np.cov(logits, aweights=weights, ddof=0))

    def records(self, window: Window, ctr: Floats) -> Records:
        """These jobs' clicks, against those that the rates `ctr` predict."""
        views, variation = self._views(window.record), self.variation
        weights = tempered(views, self._correlation(variation.own))
        counts = np.column_stack([views, window.record.clicks, views * ctr]) * weights[:, None]
        return Records.learn(window.jobs, counts, variation.employer, variation.reposts)

    @cached_property
    def _employers(self) -> list[str]:
        return self.training.kept.category("employer")[1] if self.settings.features.records else []

    @property
    def _column_sigma(self) -> float:
        return float(self.variation.employer * np.sqrt(_COLUMN_SHARE * bool(self._employers)))

    def _design(self, jobs: Jobs, folds: Ints | None = None) -> Design:
        employers = Category("employer", self._column_sigma, self._employers, flags_none=False)
        features = replace(self.features, groups=[*self.features.groups, employers])
        return Design(*features.matrices(jobs, folds))

    def _views(self, record: Record) -> Floats:
        views = self.position.effective_views(record.by_position, self.overall_rate)
        return np.maximum(views, record.clicks)  # against rounding

    def _correlation(self, deviation: float) -> float:
        """The correlation of two views that share a random effect with this deviation."""
        return min(deviation**2 * self.overall_rate * (1 - self.overall_rate), 1)

    def _weights(self, jobs: Jobs, views: Floats) -> Floats:
        """A view weighs less the more views are correlated with it: its job's, and the reposts'."""
        if (overdispersion := self.settings.training.overdispersion) is not None:
            return tempered(views, overdispersion)
        text, has_employer = copy_numbers(jobs), jobs.category("employer")[0] >= 0
        of_column = self._correlation(self._column_sigma)
        left_over = (self._correlation(self.variation.employer) - of_column) * has_employer
        own = (self._correlation(self.variation.own) + left_over) * np.maximum(views - 1, 0)
        copy_views = np.maximum(np.bincount(text, views)[text] - 1, 0)
        weights: Floats = 1 / (1 + own + self._correlation(self.variation.reposts) * copy_views)
        return weights

    def _loss(self, views: Floats, clicks: Floats, weights: Floats) -> Loss:
        if self.settings.training.loss == "cross_entropy":
            return CrossEntropy(clicks / views)
        if self.settings.training.loss == "binomial":
            return Binomial(views, clicks, weights)
        return TruncatedBinomial(views, clicks, weights, self.settings.filter.min_clicks)
