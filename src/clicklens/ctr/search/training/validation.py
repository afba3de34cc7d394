"""Evaluating a search model on the days after those that it learned from."""

from datetime import date

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import logit_parts
from clicklens.ctr.arrays import Floats, Mask
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import DEEPEST_POSITION
from clicklens.ctr.estimates import Estimate, ratio_of_sums
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.results import ForwardValidation
from clicklens.ctr.search.views import LoggedViews, Views

ENOUGH_CLICKS, LARGEST_SHARE = 500, 1 / 3
LEAST_CLICKS = 10


def held_out_rows(logged: LoggedViews) -> Mask:
    """The last day, and more until they hold `ENOUGH_CLICKS` or would pass a third of the clicks.

    No row, if either side would have next to no clicks.
    """
    days_ago = logged.views.day.max() - logged.views.day
    clicks = np.bincount(days_ago, logged.clicks).cumsum()
    wanted = clicks.searchsorted(ENOUGH_CLICKS)
    last = max(min(wanted, clicks.searchsorted(LARGEST_SHARE * clicks[-1], "right") - 1), 0)
    is_usable = min(clicks[last], clicks[-1] - clicks[last]) >= LEAST_CLICKS
    is_held_out: Mask = (days_ago <= last) & is_usable
    return is_held_out


def chances_of(model: SearchModel, ad_model: AdModel, jobs: Jobs, views: Views) -> Floats:
    """Factors x views: the model's impersonal chances. Only the shown jobs are prepared."""
    shown, views = views.of_shown(jobs)
    index = WordIndex.of(shown, only=views.words())
    ads = model.having(None).prepare(shown, logit_parts(ad_model, shown), index)
    return model.chances(ads, views)


def log_losses(logged: LoggedViews, chances: Floats) -> Floats:
    """Each row's loss, over all its views."""
    unclicked = logged.shown - logged.clicks
    losses: Floats = -logged.clicks * np.log(chances) - unclicked * np.log1p(-chances)
    return losses


def excess_loss(logged: LoggedViews, chances: Floats, rival: Floats) -> Estimate:
    """The loss of `chances` over the `rival`'s, less one. Errors are clustered by ad."""
    ours, theirs = log_losses(logged, chances), log_losses(logged, rival)
    return ratio_of_sums(ours - theirs, theirs, logged.views.ad)


def judge(
    earlier: LoggedViews, later: LoggedViews, chances: Floats, baseline: Floats
) -> ForwardValidation:
    """`chances` are those of the `later` views, by a model of the `earlier` ones."""
    views = later.shown.sum()
    excess = excess_loss(later, chances, baseline)
    least, most = np.clip(excess.interval(0.05), -1, 1)
    is_new, predicted = ~np.isin(later.views.ad, earlier.views.ad), later.shown * chances
    return ForwardValidation(
        first_day=date.fromordinal(later.views.day.min()),
        views=views,
        clicks=later.clicks.sum(),
        log_loss=log_losses(later, chances).sum() / views,
        baseline_log_loss=log_losses(later, baseline).sum() / views,
        gain=-excess.value,
        gain_low=-most,
        gain_high=-least,
        predicted_over_observed=predicted.sum() / later.clicks.sum(),
        new_ad_clicks=later.clicks[is_new].sum(),
        new_ad_predicted_clicks=predicted[is_new].sum(),
    )


def rates_by_position(earlier: LoggedViews, views: Views) -> Floats:
    """Each position's rate starts from the overall one, which weighs as much as one click."""
    overall = (earlier.clicks.sum() + 1) / (earlier.shown.sum() + 2)
    slots = np.broadcast_to(earlier.views.position.clip(max=DEEPEST_POSITION), len(earlier))
    clicks, shown = (
        np.bincount(slots, counts, DEEPEST_POSITION + 1)
        for counts in (earlier.clicks, earlier.shown)
    )
    rates = (clicks + 1) / (shown + 1 / overall)
    return np.broadcast_to(rates[views.position.clip(max=DEEPEST_POSITION)], len(views))
