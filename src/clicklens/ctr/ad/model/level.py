"""The overall click rate as it moves from day to day, modelled apart from any ad.

Without it, a word that was common in a month of high click rates would get a high weight. The
level is a kernel-smoothed rate, whose width is the one that best predicts each fold of jobs from
the others. Where nothing moves, that is the infinite width: a flat level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, xlogy

from clicklens.ctr.arrays import Floats, Sparse, ratio
from clicklens.ctr.data.folds import EVERY_FOLD, Folds
from clicklens.ctr.data.record import Record
from clicklens.ctr.packing import storable

_WIDTHS = (np.inf, 64.0, 32.0, 16.0, 8.0, 4.0, 2.0, 1.0)  # in days: the kernel's decay length
_PRIOR_CLICKS = 5.0  # a day far from all data takes the overall rate
_EVIDENCE = 3.0  # log-likelihood that a narrower width must gain, to be preferred


@storable("level")
@dataclass(frozen=True)
class Level:
    """`shifts[d]` is added to the logit on the day whose ordinal is `first_day + d`."""

    first_day: int
    shifts: Floats

    @property
    def current(self) -> float:
        return float(self.shifts[-1])

    def over(self, record: Record) -> Floats:
        """Each job's mean shift over its views. A day out of range takes the nearest shift."""
        days = record.first_day - self.first_day + np.arange(record.by_day.views.shape[1])
        shifts = self.shifts[days.clip(0, len(self.shifts) - 1)]
        return _mean_shift(record.by_day.views @ np.exp(shifts), record)


def flat_level(record: Record) -> tuple[Level, Floats]:
    return Level(record.first_day, np.zeros(1)), np.zeros(len(record))


def learn_level(
    record: Record, exposure: Floats, weights: Floats, folds: Folds
) -> tuple[Level, Floats]:
    """The level, and each job's shift as the other folds estimate it."""
    last = int(record.by_day.views.indices.max()) + 1
    views: Sparse = record.by_day.views[:, :last]
    clicks = folds.totals(record.by_day.clicks[:, :last], weights)
    seen = folds.totals(views, weights * ratio(exposure, record.views))
    overall = (clicks.sum(axis=1, keepdims=True) + 0.5) / (seen.sum(axis=1, keepdims=True) + 1)

    def smooth(width: float) -> Floats:
        near_clicks, near_seen = _blur(clicks, width), _blur(seen, width)
        rates: Floats = (near_clicks + _PRIOR_CLICKS) / (near_seen + _PRIOR_CLICKS / overall)
        return rates.clip(max=0.999)

    def held_out_likelihood(rates: Floats) -> float:
        own_clicks, own_seen = clicks[EVERY_FOLD] - clicks, seen[EVERY_FOLD] - seen
        return float((xlogy(own_clicks, rates) - own_seen * rates).sum())

    best = smooth(_WIDTHS[0])
    for rates in map(smooth, _WIDTHS[1:]):
        if held_out_likelihood(rates) > held_out_likelihood(best) + _EVIDENCE:
            best = rates
    shifts = logit(best) - logit(overall.clip(max=0.999))
    by_fold = views @ np.exp(shifts).T
    cross_fitted = _mean_shift(by_fold[np.arange(len(record)), folds.of_job], record)
    return Level(record.first_day, shifts[EVERY_FOLD]), cross_fitted


def _blur(by_day: Floats, width: float) -> Floats:
    days = np.arange(by_day.shape[1])
    blurred: Floats = by_day @ np.exp(-np.abs(days - days[:, None]) / width)
    return blurred


def _mean_shift(weighted_views: Floats, record: Record) -> Floats:
    return np.log(np.where(record.views > 0, ratio(weighted_views, record.views), 1))
