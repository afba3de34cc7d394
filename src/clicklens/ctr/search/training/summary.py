"""What a search model has learned, measured on a sample of the views that it learned from."""

from dataclasses import replace
from datetime import date

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.results import (
    ApplicationSummary,
    EffectSummary,
    ForwardValidation,
    Relative,
    SearchSummary,
)
from clicklens.ctr.search.views import Labels, LoggedViews, Views

_SAMPLE_VIEWS, _MOST_VALUES = 2_000, 8
_AGES = (0, 1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90)


def summarise(
    model: SearchModel,
    scored: ScoredAds,
    logged: LoggedViews,
    delays: Delays | None,
    validations: list[ForwardValidation | None],
) -> SearchSummary:
    """`validations` has an entry for each factor."""
    passed = logged.shown.cumsum()
    rows = passed.searchsorted(np.linspace(0, passed[-1], _SAMPLE_VIEWS, endpoint=False), "right")
    shown, views = scored.of_shown(logged.views.take(rows))
    ads = model.prepare(shown.jobs, shown.parts, WordIndex.of(shown.jobs, only=views.words()))
    views = replace(views, position=np.zeros(1, int))
    prediction, *of_applications = model.predict(ads, views)
    applications = None
    if delays and of_applications:
        clicks = logged.of_clicks()
        applications = ApplicationSummary(
            clicks=clicks.shown.sum(),
            applications=clicks.clicks.sum(),
            same_day_share=delays.shares[0],
            validation=validations[1],
            spreads=_spreads(of_applications[0]),
        )
    return SearchSummary(
        first_day=date.fromordinal(logged.views.day.min()),
        rows=len(logged),
        views=passed[-1],
        clicks=logged.clicks.sum(),
        queries=sum(map(bool, logged.views.query.values)),
        validation=validations[0],
        spreads=_spreads(prediction),
        effects=[
            EffectSummary(name=one.kind.name, values=len(one.known), sigma=one.sigma)
            for one in model.factors[0].effects
        ],
        by_age=_by_age(model, ads, views, prediction.chance),
        by_context=[
            _by_context(model, ads, views, name, prediction.chance)
            for name in model.context_columns
        ],
        applications=applications,
    )


def _spreads(prediction: Prediction) -> dict[str, float]:
    spreads = {name: float(part.std()) for name, part in prediction.parts.items()}
    return dict(sorted(spreads.items(), key=lambda pair: -pair[1]))


def _by_age(model: SearchModel, ads: PreparedAds, views: Views, usual: Floats) -> Relative | None:
    """As if each ad had each age, as far as the ages that the logs hold."""
    known = views.day - ads.described.posted[views.ad]
    if np.isnan(known).all():
        return None
    youngest = max(age for age in _AGES if age <= max(np.nanmin(known), 0))
    ages = [age for age in _AGES if youngest <= age <= max(np.nanquantile(known, 0.99), 1)]
    on_one_day, factors = replace(views, day=np.array([model.features.day])), []
    for age in ages:
        posted = np.full(len(ads.index), float(model.features.day - age))
        aged = replace(ads, described=replace(ads.described, posted=posted))
        factors.append(model.predict(aged, on_one_day)[0].chance.mean() / usual.mean())
    return Relative(name="age", values=list(map(str, ages)), factors=factors)


def _by_context(
    model: SearchModel, ads: PreparedAds, views: Views, name: str, usual: Floats
) -> Relative:
    """As if each view had each of the commonest values of one column of context."""
    labels = views.context[name]
    commonest = np.argsort(-np.bincount(labels.codes), kind="stable")[:_MOST_VALUES]
    values, factors = [labels.values[code] for code in commonest], []
    for value in values:
        changed = replace(views, context={**views.context, name: Labels.one(value)})
        factors.append(model.predict(ads, changed)[0].chance.mean() / usual.mean())
    return Relative(name=name, values=values, factors=factors)
