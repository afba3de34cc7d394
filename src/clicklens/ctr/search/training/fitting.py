"""Fitting the search model: OWL-QN for the weights, empirical Bayes for their priors, in turn."""

from dataclasses import replace

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.model.effects import Effects, effect_kinds
from clicklens.ctr.search.model.factor import Factor, averaging_shift
from clicklens.ctr.search.model.features import ScoredAds, SearchFeatures
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.design import search_columns
from clicklens.ctr.search.training.loss import SeenBinomial
from clicklens.ctr.search.training.shrinkage import EffectColumns, likeliest_priors
from clicklens.ctr.search.views import LoggedViews
from clicklens.optim import Result, fit
from clicklens.settings import Settings

_ROUND_TOL, _FINAL_TOL = 3e-3, 1e-3
_LEAST_SUPPORT = 0.5  # nats, for a kind of effect to be kept
_HALF_LIFE = 3.0  # days, of the weighted mean of past days' effects that predicts a future day's


def fit_search_model(
    scored: ScoredAds,
    logged: LoggedViews,
    position: PositionCurve,
    settings: Settings,
    delays: Delays | None = None,
    like: SearchModel | None = None,
) -> SearchModel:
    """`logged.views.ad` are rows of `scored`, and the views hold at least one click.

    With `delays`, the model also gets the factor of applications.
    `like`, a model of much the same logs, gives its kinds of effect and a start for their priors.
    """
    scored, views = scored.of_shown(logged.views)
    features = SearchFeatures.learn(scored, views, settings)
    seen = np.broadcast_to(position.chance_seen(views.position), len(logged))
    if position.source in ("off", "settings"):  # then no effect of position is learned
        views = replace(views, position=np.zeros(1, int))
    logged, earlier = replace(logged, views=views), iter(like.factors if like else ())
    inherited = features.inherited
    factors = [_Estimation(features, scored, logged, seen, inherited, next(earlier, None)).run()]
    if delays and (clicks := logged.of_clicks()).clicks.any():
        arrived = delays.arrived(clicks.views.day)
        factors += [_Estimation(features, scored, clicks, arrived, [], next(earlier, None)).run()]
    return SearchModel(features, factors, position)


class _Estimation:
    """The state of one factor's fit: its design, its priors and its latest weights.

    The `inherited` parts of the ad model's logit have a prior about 1, and other weights about 0.
    """

    result: Result

    def __init__(
        self,
        features: SearchFeatures,
        scored: ScoredAds,
        logged: LoggedViews,
        seen: Floats,
        inherited: list[str],
        like: Factor | None,
    ) -> None:
        self.features, self.logged, self.is_first = features, logged, like is None
        self.loss = SeenBinomial(logged.shown, logged.clicks, seen)
        sigmas = [(kind, kind.first_sigma) for kind in effect_kinds(features, inherited)]
        if like:
            found = {one.kind.name: one.sigma for one in like.effects}
            sigmas = [(kind, found[kind.name]) for kind, _ in sigmas if kind.name in found]
        self.measures, self.effects = search_columns(features, scored, logged, sigmas)
        self.design = self.measures.design(self.effects)
        width = len(self.measures.centre)
        self.prior_weights = 1.0 * (np.arange(width) >= width - len(inherited))
        self.offset: Floats = self.measures.values[:, width - len(inherited) :].sum(1, float)
        self.shift: Floats = np.zeros(len(logged))
        self.start: Result | None = None

    def run(self) -> Factor:
        self.improve_priors()
        if self.is_first:
            self.improve_priors(least_support=0)
            self.improve_priors(least_support=_LEAST_SUPPORT)
        self.improve_priors()
        self._fit(_FINAL_TOL)
        curvatures, pairs = self._curvatures(), zip(self.effects, self._means(), strict=True)
        effects = [self._stored(columns, mean, curvatures) for columns, mean in pairs]
        coef = self.prior_weights + self._weights()
        return Factor(self.result.intercept, coef, self.measures.centre, effects)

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
        offset = self.offset + self.shift
        self.result = fit(self.design, self.loss, l2=l2, offset=offset, start=self.start, tol=tol)
        self.start = self.result

    def _logits(self) -> Floats:
        return self.design.logits(self.result.coef, self.result.intercept) + self.offset

    def _curvatures(self) -> Floats:
        return self.loss.terms(self._logits() + self.shift).curvatures

    def _weights(self) -> Floats:
        return self.result.coef[: len(self.measures.centre)]

    def _means(self) -> list[Floats]:
        sizes = [len(self.measures.centre), *(len(columns.known) for columns in self.effects)]
        return [*np.split(self.result.coef, np.cumsum(sizes))[1:-1]]
