"""KL divergence between observed and predicted click rates, in nats."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, rel_entr

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.optim import truncated_rate
from clicklens.settings import Settings


def kl_divergence(observed: Floats, predicted: Floats) -> Floats:
    """y log(y/p) + (1 - y) log((1 - y)/(1 - p)), with 0 log 0 = 0."""
    predicted = predicted.clip(1e-12, 1 - 1e-12)
    divergence: Floats = rel_entr(observed, predicted) + rel_entr(1 - observed, 1 - predicted)
    return divergence


@dataclass(frozen=True)
class Observed:
    """The clicks of the jobs that passed the filter, to compare predicted CTRs with.

    A CTR is first corrected for the jobs' positions and for the filter's selection, whether it
    comes from the model or is a constant.
    """

    views: Floats
    clicks: Floats
    chance_seen: Floats
    min_clicks: int

    @classmethod
    def of(cls, kept: Window, model: AdModel, settings: Settings) -> "Observed":
        is_truncated = settings.training.loss == "truncated"
        min_clicks = settings.filter.min_clicks if is_truncated else 0
        return cls(kept.record.views, kept.record.clicks, model.chance_seen(kept), min_clicks)

    def divergences(self, ctr: Floats | float) -> Floats:
        expected = truncated_rate(logit(ctr * self.chance_seen), self.views, self.min_clicks)
        return kl_divergence(self.clicks / self.views, expected)

    def best_constant(self) -> float:
        """The one CTR for all jobs that has the least divergence on these."""
        found = minimize_scalar(
            lambda z: np.mean(self.divergences(float(expit(z)))), bounds=(-16, 8), method="bounded"
        )
        return float(expit(found.x))
