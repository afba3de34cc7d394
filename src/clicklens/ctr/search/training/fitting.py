"""Fitting the search model: OWL-QN for the weights, empirical Bayes for their priors, in turn."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.copies import repost_keys
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.matching.keys import odd
from clicklens.ctr.search.model.effects import RECORD, RECORD_FOR_QUERY, Effects
from clicklens.ctr.search.model.features import SearchFeatures
from clicklens.ctr.search.model.search_model import SearchModel, averaging_shift, chance_seen
from clicklens.ctr.search.model.wording import Wording
from clicklens.ctr.search.training.design import search_columns
from clicklens.ctr.search.training.loss import SeenBinomial
from clicklens.ctr.search.training.shrinkage import EffectColumns, likeliest_priors
from clicklens.ctr.search.training.wording_fit import AdTotals, learn_wording
from clicklens.ctr.search.views import LoggedViews
from clicklens.optim import Result, fit
from clicklens.settings import Settings

_ROUND_TOL, _FINAL_TOL = 3e-3, 1e-3
_LEAST_SUPPORT = 0.5  # nats, for a kind of effect to be kept
_HALF_LIFE = 3.0  # days, of the weighted mean of past days' effects that predicts a future day's


def fit_search_model(
    jobs: Jobs,
    logged: LoggedViews,
    position: PositionCurve,
    settings: Settings,
    like: SearchModel | None = None,
) -> SearchModel:
    """`logged.views.ad` are rows of `jobs`, and the views hold at least one click.

    `like`, a model of much the same logs, gives its kinds of effect and a start for their priors.
    """
    shown, views = logged.views.of_shown(jobs)
    estimation = _Estimation(shown, replace(logged, views=views), position, settings, like)
    estimation.improve_priors()
    if like is None:
        estimation.improve_priors(least_support=0)
        estimation.improve_priors(least_support=_LEAST_SUPPORT)
    estimation.add_wording()
    estimation.improve_priors()
    return estimation.finish()


class _Estimation:
    """The state of one fit: its design, its priors and its latest weights."""

    result: Result

    def __init__(
        self,
        jobs: Jobs,
        logged: LoggedViews,
        position: PositionCurve,
        settings: Settings,
        like: SearchModel | None,
    ) -> None:
        seen = np.broadcast_to(chance_seen(position, logged.views.position), len(logged))
        if position.source in ("off", "settings"):  # then no effect of position is learned
            logged = replace(logged, views=replace(logged.views, position=np.zeros(1, int)))
        self.jobs, self.logged, self.position, self.settings = jobs, logged, position, settings
        self.loss = SeenBinomial(logged.shown, logged.clicks, seen)
        self.features = SearchFeatures.learn(jobs, logged.views, settings)
        sigmas = {one.kind.name: one.sigma for one in like.effects} if like else None
        self.measures, self.effects = search_columns(self.features, jobs, logged, sigmas)
        self.design = self.measures.design(self.effects)
        self.wording: Wording | None = None
        self.wording_logits: Floats = np.zeros(len(logged))
        self.shift: Floats = np.zeros(len(logged))
        self.start: Result | None = None

    def improve_priors(self, least_support: float = -np.inf) -> None:
        """Fit, move each prior to its likeliest, and drop pairs with too little support."""
        self._fit(_ROUND_TOL)
        logits, means, curvatures = self._logits(), self._means(), self._curvatures()
        priors = likeliest_priors(self.effects, means, curvatures)
        kept = [
            (replace(columns, sigma=prior.sigma), mean)
            for columns, mean, prior in zip(self.effects, means, priors, strict=True)
            if prior.support >= least_support or len(columns.kind.traits) == 1
        ]
        self.effects = [columns for columns, _ in kept]
        if len(kept) < len(priors):
            self.design = self.measures.design(self.effects)
            coef = np.concatenate([self._weights(), *(mean for _, mean in kept)])
            self.result = self.start = replace(self.result, coef=coef.astype(float))
        variances = [columns.matrix @ columns.variances(curvatures) for columns in self.effects]
        self.shift = averaging_shift(logits, np.sum(variances, axis=0))

    def add_wording(self) -> None:
        logits, variance = self._logits(), 0.0
        for columns, mean in zip(self.effects, self._means(), strict=True):
            if columns.kind.part in (RECORD, RECORD_FOR_QUERY):
                logits -= columns.matrix @ mean
                variance += columns.sigma**2 * (columns.kind.depends_on == "ad")
        keys, job = odd(repost_keys(self.jobs)), self.logged.views.ad
        distinct, firsts, ad = np.unique(keys, return_index=True, return_inverse=True)
        seen_views = self.logged.shown * self.loss.seen
        by_row = seen_views, self.logged.clicks, seen_views * expit(logits.clip(-30, 30))
        by_ad = (np.bincount(ad[job], counts).astype(float) for counts in by_row)
        totals = AdTotals(firsts, distinct, *by_ad)
        self.wording = learn_wording(self.jobs, totals, variance**0.5, self.settings)
        if self.wording:
            self.wording_logits = self.wording.logits(self.jobs, keys)[job]

    def finish(self) -> SearchModel:
        self._fit(_FINAL_TOL)
        curvatures, pairs = self._curvatures(), zip(self.effects, self._means(), strict=True)
        effects = [self._stored(columns, mean, curvatures) for columns, mean in pairs]
        weights = self.result.intercept, self._weights(), self.measures.centre
        return SearchModel(self.features, *weights, self.wording, effects, self.position)

    def _stored(self, columns: EffectColumns, mean: Floats, curvatures: Floats) -> Effects:
        kind, unknown = columns.kind, (0.0, columns.sigma**2)
        if kind.depends_on == "search" and kind.traits != ["query"]:
            # A day to come, or a context that is not given, is like the recent ones.
            days_ago, by_row = self.features.day - self.logged.views.day, columns.matrix @ mean
            recent = self.logged.shown * 0.5 ** (days_ago / _HALF_LIFE)
            centre = float(np.average(by_row, weights=recent))
            unknown = centre, float(np.average((by_row - centre) ** 2, weights=recent))
        variances = columns.variances(curvatures)
        return Effects(kind, columns.sigma, columns.known, mean, variances, *unknown)

    def _fit(self, tol: float) -> None:
        by_kind = (np.full(len(columns.known), columns.sigma) for columns in self.effects)
        l2 = np.concatenate([self.measures.sigmas, *by_kind]) ** -2.0
        offset = self.wording_logits + self.shift
        self.result = fit(self.design, self.loss, l2=l2, offset=offset, start=self.start, tol=tol)
        self.start = self.result

    def _logits(self) -> Floats:
        return self.design.logits(self.result.coef, self.result.intercept) + self.wording_logits

    def _curvatures(self) -> Floats:
        return self.loss.terms(self._logits() + self.shift).curvatures

    def _weights(self) -> Floats:
        return self.result.coef[: len(self.measures.centre)]

    def _means(self) -> list[Floats]:
        sizes = [len(self.measures.centre), *(len(columns.known) for columns in self.effects)]
        return [*np.split(self.result.coef, np.cumsum(sizes))[1:-1]]
