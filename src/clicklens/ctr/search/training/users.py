"""Fit the user model to what the impersonal model leaves unexplained, in a sample of users."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import special

from clicklens.ctr.arrays import Floats, Ints, Mask, blocks, in_threads, logistic
from clicklens.ctr.estimates import ratio_of_sums
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.loss import SeenBinomial
from clicklens.ctr.search.training.results import ForwardValidation, UserGain, UserSummary
from clicklens.ctr.search.training.validation import LEAST_CLICKS
from clicklens.ctr.search.users.interests import learn_prior
from clicklens.ctr.search.users.logs import events_of
from clicklens.ctr.search.users.measures import Measures
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import Profiler
from clicklens.ctr.search.users.user_model import UserModel
from clicklens.ctr.search.views import Views
from clicklens.optim import Design, fit
from clicklens.threads import one_blas_thread

_FIRST_SIGMA, _USUAL_SIGMA = 0.05, 0.02  # of the weight for one deviation of a measure
_FIXED_POINT_STEPS, _TOL = 30, 2e-3


@one_blas_thread()
def fit_user_model(
    base: SearchModel,
    validations: list[ForwardValidation | None],
    scored: ScoredAds,
    rows: pa.Table,
    delays: Delays | None,
    seed: int,
) -> tuple[UserModel, UserSummary] | None:
    """None if too few clicks have a past. The days after those of `base` judge the result."""
    views = Views.of_table(rows, rows["job"].to_numpy(), base.context_columns)
    shown, views = scored.of_shown(views)
    profiler = Profiler.learn(shown.jobs, base.features, np.random.default_rng(seed))
    index = WordIndex.of(shown.jobs, only=views.words())
    ads = base.having(UserModel(profiler, [])).prepare(shown.jobs, shown.parts, index)
    assert ads.profiles
    events, owner = events_of(
        rows.set_column(rows.schema.get_field_index("job"), "job", [views.ad])
    )
    user = np.unique(owner, return_inverse=True)[1]
    pasts = Pasts.of(events, ads.profiles, user, user[: len(rows)], rows["shown_at"].to_numpy())
    known = np.flatnonzero(pasts.is_known)
    is_clicked = rows["clicked"].to_numpy()[known]
    if is_clicked.sum() < LEAST_CLICKS:
        return None

    prior = learn_prior(ads.profiles.topics, views.ad, user[: len(rows)])
    views, pasts, user = views.take(known), pasts.take(known), user[known]
    by_block = in_threads(partial(_describe, base, ads, views, pasts), blocks(len(views)))
    values, groups = np.hstack([found for found, _ in by_block]), Measures.like(ads.profiles).groups
    groups = np.append(groups, groups.max() + np.array([1, 2]))
    steps = [(np.ones(len(views), bool), is_clicked, base.position.chance_seen(views.position))]
    if delays and base.knows_applications:
        is_applied = rows["applied_at"].is_valid().to_numpy()[known]
        is_logged = is_clicked & np.isin(views.day, delays.days)
        steps.append((is_logged, is_applied, delays.arrived(views.day)))
    weights, gains = [], []
    for factor, (is_trial, has_outcome, seen) in enumerate(steps):
        logit, of_fit, deviation = np.hstack([found[factor] for _, found in by_block])[:, is_trial]
        is_later = views.day[is_trial] > base.features.day
        loss = SeenBinomial(np.ones(len(logit)), 1.0 * has_outcome[is_trial], seen[is_trial])
        later = logit + _missed_level(validations[factor])
        logit = np.where(is_later, later, _left_out(logit, deviation**2, loss))
        columns = np.vstack([values[:, is_trial], logit, of_fit], dtype=np.float32)
        if factor == 0:  # as in `Prediction.chance_where`
            logit = special.logit(loss.seen * logistic(logit))
            loss = SeenBinomial(loss.views, loss.clicks, loss.views)
        step = _Step(columns, groups, logit, loss)
        weights.append(step.weights(np.ones(len(logit), bool)))
        gains.append(step.gain(is_later, user[is_trial]))
    summary = UserSummary(
        users=len(np.unique(user)),
        views=len(known),
        known_share=len(known) / len(rows),
        clicks=gains[0],
        applications=[*gains, None][1],
    )
    return UserModel(profiler, weights, prior), summary


def _describe(
    base: SearchModel, ads: PreparedAds, views: Views, pasts: Pasts, rows: slice
) -> tuple[Floats, Floats]:
    """These rows' measures, and factors x (`Prediction.reweighted`, deviation) x rows."""
    assert ads.profiles
    profiles = ads.profiles.take(views.ad[rows])
    measures = Measures.like(profiles).of(profiles, pasts.take(rows), base.position)
    predictions = base.predict(ads, views.take(rows))
    return measures, np.array([[*one.reweighted, one.deviation] for one in predictions])


def _missed_level(validation: ForwardValidation | None) -> float:
    """How far everybody's logit moved on the held-out days.

    The final model learns that itself. If the user model did too, it would count twice.
    """
    if validation is None:
        return 0.0
    observed = validation.clicks / (validation.views + 1)
    predicted = observed * validation.predicted_over_observed
    return float(special.logit(observed) - special.logit(predicted))


def _left_out(logit: Floats, variance: Floats, loss: SeenBinomial) -> Floats:
    """The logit that a row would have had if it had not been fitted, by one step of Newton's."""
    terms = loss.terms(logit)
    return logit + variance * terms.slopes / np.maximum(1 - variance * terms.curvatures, 0.5)


@dataclass(frozen=True)
class _Step:
    """The views for the factor of clicks, or the clicks for that of applications."""

    columns: Floats
    groups: Ints
    logit: Floats
    loss: SeenBinomial

    def weights(self, rows: Mask) -> Floats:
        """A weight for each column, and then the intercept. All are 0 with too few outcomes."""
        outcomes = self.loss.clicks[rows].sum()
        if min(outcomes, rows.sum() - outcomes) < LEAST_CLICKS:
            return np.zeros(len(self.columns) + 1)
        columns, loss, offset = self.columns[:, rows], self._loss(rows), self.logit[rows]
        centre, deviation = columns.mean(axis=1), columns.std(axis=1)
        deviation[deviation < 1e-5] = np.inf
        scaled = ((columns - centre[:, None]) / deviation[:, None]).T
        design = Design.of(scaled)
        first = fit(design, loss, l2=_FIRST_SIGMA**-2, offset=offset, tol=_TOL)
        terms = loss.terms(design.logits(first.coef, first.intercept) + offset)
        weighted = scaled * np.sqrt(terms.curvatures, dtype=np.float32)[:, None]
        precision = (weighted.T @ weighted).astype(float)
        evidence = precision @ first.coef + _FIRST_SIGMA**-2 * first.coef
        l2 = _likeliest_sigmas(precision, evidence, self.groups) ** -2
        found = fit(design, loss, l2=l2, offset=offset, start=first, tol=_TOL)
        coef = found.coef / deviation
        return np.append(coef, found.intercept - coef @ centre)

    def gain(self, is_later: Mask, user: Ints) -> UserGain | None:
        """On the later rows, by the weights of the earlier ones. Errors are clustered by user."""
        if self.loss.clicks[is_later].sum() < LEAST_CLICKS:
            return None
        weights, loss, logit = self.weights(~is_later), self._loss(is_later), self.logit[is_later]
        before = loss.values(logit)
        after = loss.values(logit + weights[:-1] @ self.columns[:, is_later] + weights[-1])
        gain = ratio_of_sums(before - after, before, user[is_later])
        low, high = np.clip(gain.interval(0.05), -1, 1)
        return UserGain(gain=gain.value, gain_low=low, gain_high=high)

    def _loss(self, rows: Mask) -> SeenBinomial:
        return SeenBinomial(self.loss.views[rows], self.loss.clicks[rows], self.loss.seen[rows])


def _likeliest_sigmas(precision: Floats, evidence: Floats, groups: Ints) -> Floats:
    """One prior deviation for each group of columns, by MacKay's fixed point (1992).

    So a likeness that says nothing on this board gets next to no weight.
    """
    sigmas = np.full(len(groups), _FIRST_SIGMA)
    for _ in range(_FIXED_POINT_STEPS):
        covariance = np.linalg.inv(precision + np.diag(sigmas**-2))
        squares = np.bincount(groups, (covariance @ evidence) ** 2) + _USUAL_SIGMA**2
        measured = np.bincount(groups, 1 - covariance.diagonal() / sigmas**2) + 1
        sigmas = np.sqrt(squares / measured)[groups]
    # Rounded, so that the last digits of a machine's arithmetic do not reach the weights.
    rounded: Floats = np.exp(np.log(sigmas).round(2))
    return rounded
