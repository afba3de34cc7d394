"""Fit the weights of an ad's wording.

Thousands of word columns would be slow to fit on every view. So they are fitted on a row for each
ad, to the clicks that the rest of the model leaves unexplained.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.folds import FOLDS
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.search.model.wording import Wording, fold_of
from clicklens.ctr.text.words import Keys
from clicklens.optim import Binomial, Design, Result, fit
from clicklens.settings import Settings

_MOST_ADS, _LEAST_ADS = 20_000, 50
_SCALES = (0.125, 0.25, 0.5, 1, 2, 4, 8)  # of the groups' prior deviations
_TOL = 1e-3


@dataclass(frozen=True)
class AdTotals:
    """For each distinct ad: one of its jobs, and its totals over the views that were seen."""

    job: Ints
    key: Keys
    views: Floats
    clicks: Floats
    expected: Floats
    """The clicks that the model expects if it knows neither the ad's record nor its wording."""


def learn_wording(jobs: Jobs, totals: AdTotals, sigma: float, settings: Settings) -> Wording | None:
    """None unless the wording predicts held-out ads. `sigma` is how much ads differ."""
    ads = np.sort(np.argsort(-totals.expected, kind="stable")[:_MOST_ADS])
    folds = fold_of(totals.key[ads])
    if len(ads) < _LEAST_ADS or len(np.unique(folds)) < FOLDS:
        return None
    texts_only = settings.features.model_copy(update={"numbers": [], "categories": []})
    sample = jobs.take(totals.job[ads])
    features = FeatureSet.of_wording(sample, settings.model_copy(update={"features": texts_only}))
    if not features.groups:
        return None

    views = np.maximum(totals.views[ads], totals.clicks[ads])
    rate = totals.expected[ads] / views
    # An ad's many views count for less, since they share the ad's own effect.
    weights = 1 / (1 + sigma**2 * views * rate * (1 - rate))
    design, offset = Design(*features.matrices(sample)), logit(rate)
    loss = Binomial(views, totals.clicks[ads], weights)
    by_fold = [Binomial(views, loss.clicks, weights * (folds != fold)) for fold in range(FOLDS)]
    sigmas = np.array([group.sigma for group in features.groups])[features.column_groups()]

    def fit_folds(scale: float, starts: list[Result] | list[None]) -> tuple[list[Result], float]:
        l2, pairs = (scale * sigmas) ** -2.0, zip(by_fold, starts, strict=True)
        fits = [fit(design, part, l2=l2, offset=offset, start=at, tol=_TOL) for part, at in pairs]
        logits = np.array([design.logits(one.coef, one.intercept) for one in fits])
        return fits, float(loss.values(offset + logits[folds, np.arange(len(ads))]).sum())

    best, least = fit_folds(_SCALES[0], [None] * FOLDS)
    for scale in _SCALES[1:]:
        fits, held_out = fit_folds(scale, best)
        if held_out >= least:
            break
        best, least = fits, held_out
    if scale == _SCALES[1]:
        return None
    centre = [np.average(design.logits(one.coef), weights=weights * views) for one in best]
    return Wording(features, np.column_stack([one.coef for one in best]), np.array(centre))
