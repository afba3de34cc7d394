"""How much a job's views count, and the intercept at which predicted clicks match real ones."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from clicklens.ctr.arrays import Floats, ratio
from clicklens.ctr.data.record import Record
from clicklens.ctr.position.curve import PositionCurve


def tempered(views: Floats, overdispersion: float) -> Floats:
    """The weight of one view. Jobs vary more than a binomial allows, so further views add less."""
    return 1 / (1 + np.maximum(views - 1, 0) * overdispersion)


def calibrated_intercept(
    logits: Floats, record: Record, position: PositionCurve, overdispersion: float
) -> float:
    """The intercept at which the unfiltered jobs' predicted clicks equal their clicks.

    Truncation alone still overestimates where the features leave variation unexplained.
    Jobs are weighted by raw views, because good jobs get good positions and seen views would
    favour them. The views are tempered, so that a few much-viewed jobs do not dominate.
    """
    views = tempered(record.views, overdispersion) * record.views
    rates = ratio(record.clicks, position.exposure(record.by_position))
    target = np.average(rates, weights=views).clip(1e-9, 1 - 1e-9)

    def excess(intercept: float) -> float:
        return float(np.average(expit(intercept + logits), weights=views) - target)

    reach = 30 + np.abs(logits).max()
    return float(brentq(excess, -reach, reach))
