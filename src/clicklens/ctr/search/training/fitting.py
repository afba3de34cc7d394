"""Fitting the search model: OWL-QN for the weights, empirical Bayes for their priors, in turn."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.effects import Effects, effect_kinds
from clicklens.ctr.search.model.factor import Factor, averaging_shift
from clicklens.ctr.search.model.features import DescribedAds, ScoredAds, SearchFeatures
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.design import search_columns
from clicklens.ctr.search.training.loss import SeenBinomial
from clicklens.ctr.search.training.shrinkage import EffectColumns, likeliest_priors
from clicklens.ctr.search.views import LoggedViews
from clicklens.memory import give_back_memory
from clicklens.optim import Design, Result, fit
from clicklens.settings import Settings

_FIRST_TOL, _ROUND_TOL, _FINAL_TOL = 1e-2, 3e-3, 1e-3
_LEAST_SUPPORT = 0.5  # nats, for a kind of effect to be kept
_HALF_LIFE = 3.0  # days, of the weighted mean of past days' effects that predicts a future day's


class SearchFit:
    """Fits to the logs up to one day, and then up to a later one.

    All the fits share one design, in which the rows of later days weigh nothing. Each starts from
    the weights and the priors of the one before. So a fit for validation costs little extra.

    `logged.views.ad` are rows of `scored`. With `delays`, there is also a factor of applications.
    """

    def __init__(
        self,
        scored: ScoredAds,
        logged: LoggedViews,
        position: PositionCurve,
        settings: Settings,
        delays: Delays | None = None,
    ) -> None:
        shown, views = scored.of_shown(logged.views)
        features = SearchFeatures.learn(shown, views, settings)
        ads = features.describe(shown.jobs, shown.parts, WordIndex.of(shown.jobs, views.words()))
        del shown  # a copy of most of the board's texts
        give_back_memory()
        self._features, self._position = features, position
        seen = np.broadcast_to(position.chance_seen(views.position), len(logged))
        if position.source in ("off", "settings"):  # then no effect of position is learned
            views = replace(views, position=np.zeros(1, int))
        logged = replace(logged, views=views)
        self._factors = [_Estimation(features, ads, logged, seen, features.inherited)]
        if delays and (clicks := logged.of_clicks()).clicks.any():
            arrived = delays.arrived(clicks.views.day)
            self._factors.append(_Estimation(features, ads, clicks, arrived, []))

    def model(self, last_day: int | None = None) -> SearchModel:
        """The model of the views up to that day's ordinal, or of all. They must hold a click."""
        features = replace(self._features, day=last_day or self._features.day)
        factors = [one.fit_until(features.day) for one in self._factors]
        return SearchModel(features, [one for one in factors if one], self._position)


class _Estimation:
    """The state of one factor's fit: its design, its priors and its latest weights.

    The `inherited` parts of the ad model's logit have a prior about 1, and other weights about 0.
    """

    result: Result
    loss: SeenBinomial

    def __init__(
        self,
        features: SearchFeatures,
        ads: tuple[DescribedAds, Floats],
        logged: LoggedViews,
        seen: Floats,
        inherited: list[str],
    ) -> None:
        self.logged, self.seen, kinds = logged, seen, effect_kinds(features, inherited)
        self.measures, self.effects = search_columns(features, ads, logged, kinds)
        width = len(self.measures.centre)
        self.prior_weights = 1.0 * (np.arange(width) >= width - len(inherited))
        self.offset: Floats = self.measures.values[:, width - len(inherited) :].sum(1, float)
        self.shift: Floats = np.zeros(len(logged))
        self.start: Result | None = None

    @cached_property
    def design(self) -> Design:
        """Made late, so that the rows' keys and any earlier design have left the memory."""
        give_back_memory()
        return self.measures.design(self.effects)

    def fit_until(self, last_day: int) -> Factor | None:
        """None if the days up to that one have no outcome."""
        days_ago = last_day - self.logged.views.day
        shown, clicks = self.logged.shown * (days_ago >= 0), self.logged.clicks * (days_ago >= 0)
        if not clicks.any():
            return None
        self.loss = SeenBinomial(shown, clicks, self.seen)
        for least_support in [-np.inf] if self.start else [-np.inf, 0, _LEAST_SUPPORT, -np.inf]:
            self._improve_priors(least_support)
        self._fit(_FINAL_TOL)
        curvatures, recent = self._curvatures(), shown * 0.5 ** (days_ago.clip(0) / _HALF_LIFE)
        pairs = zip(self.effects, self._means(), strict=True)
        effects = [_stored(columns, mean, curvatures, recent) for columns, mean in pairs]
        coef = self.prior_weights + self._weights()
        return Factor(self.result.intercept, coef, self.measures.centre, effects)

    def _improve_priors(self, least_support: float) -> None:
        """Fit, move each prior to its likeliest, and drop pairs with too little support."""
        self._fit(_ROUND_TOL if self.start else _FIRST_TOL)
        logits, means, curvatures = self._logits(), self._means(), self._curvatures()
        priors = likeliest_priors(self.effects, means, curvatures)
        kept = [
            (replace(columns, sigma=prior.sigma), mean)
            for columns, mean, prior in zip(self.effects, means, priors, strict=True)
            if prior.support >= least_support or len(columns.kind.traits) == 1
        ]
        self.effects = [columns for columns, _ in kept]
        if len(kept) < len(priors):
            del self.design
            coef = np.concatenate([self._weights(), *(mean for _, mean in kept)])
            self.result = self.start = replace(self.result, coef=coef.astype(float))
        variances = (columns.matrix @ columns.variances(curvatures) for columns in self.effects)
        self.shift = averaging_shift(logits, sum(variances, np.zeros(len(logits))))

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


def _stored(columns: EffectColumns, means: Floats, curvatures: Floats, recent: Floats) -> Effects:
    """The effects that the fitted rows hold. `recent` weighs the rows by how new they are."""
    kind, unknown = columns.kind, (0.0, columns.sigma**2)
    if kind.depends_on == "search" and kind.traits != ["query"]:
        # A day to come, or a context that is not given, is like the recent ones.
        by_row = columns.matrix @ means
        centre = float(np.average(by_row, weights=recent))
        unknown = centre, float(np.average((by_row - centre) ** 2, weights=recent))
    held, variances = curvatures @ columns.matrix > 0, columns.variances(curvatures)
    return Effects(kind, columns.sigma, columns.known[held], means[held], variances[held], *unknown)
