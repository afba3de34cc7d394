"""The chance that an ad is seen at each position: p(click) = CTR x e(position).

Good ads get good positions, so raw click rates overstate the decay. Only a job seen at several
positions tells the two apart: given its clicks, they fall on its positions in proportion to
views x e, whatever its CTR. We maximise that conditional likelihood, which has the same optimum
as alternating between the jobs' rates and the curve. A weak prior draws the curve towards a
power law, and so decides the positions that have few clicks or none.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Sparse, ratio
from clicklens.ctr.data.record import DEEPEST_POSITION, Counts
from clicklens.ctr.packing import storable
from clicklens.settings.ctr import PositionSettings

_WANDER = 0.2  # prior deviation of log e from a power law, per unit of log position
_WORST_SLOPE_ERROR = 0.15  # the logs identify the curve if they fix the power this closely
_NEWTON_STEPS = 50


@storable("position_curve", alias="PositionCurve")
@dataclass(frozen=True)
class PositionCurve:
    """`seen[k - 1]` is e(k); deeper positions keep the last value."""

    seen: Floats
    source: str
    """`logs`, `settings`, or why every view counts as seen: `off`, `not logged`, `unidentified`."""

    @classmethod
    def flat(cls, reason: str) -> "PositionCurve":
        return cls(np.ones(1), reason)

    def exposure(self, counts: Counts) -> Floats:
        """Each job's views, weighted by their chance of being seen."""
        exposure: Floats = counts.views @ self._by_slot()
        return exposure

    def effective_views(self, counts: Counts, rate: float) -> Floats:
        """Clicks, plus the chance for each unclicked view that it was seen all the same."""
        seen = self._by_slot()
        if_unclicked = np.where(seen < 1, ratio(seen * (1 - rate), 1 - seen * rate), 1)
        views: Floats = counts.views @ if_unclicked + counts.clicks @ (1 - if_unclicked)
        return views

    def _by_slot(self) -> Floats:
        positions = np.minimum(np.arange(DEEPEST_POSITION), len(self.seen) - 1)
        return np.concatenate([[1.0], self.seen[positions]])


def learn_position_curve(counts: Counts, settings: PositionSettings) -> PositionCurve:
    if not settings.enabled:
        return PositionCurve.flat("off")
    if settings.curve:
        return PositionCurve(np.array(settings.curve) / settings.curve[0], "settings")
    deepest = int(counts.views.indices.max(initial=0))
    if deepest == 0:
        return PositionCurve.flat("not logged")
    clicked = counts.take(np.flatnonzero(np.diff(counts.clicks.indptr)))
    views, clicks = clicked.views[:, 1 : deepest + 1], clicked.clicks[:, 1 : deepest + 1]
    log_position = np.log(np.arange(1, deepest + 1))
    _, information = _score(views, clicks, np.zeros(deepest))
    if log_position @ information @ log_position < _WORST_SLOPE_ERROR**-2:
        return PositionCurve.flat("unidentified")
    return PositionCurve(np.exp(_maximise(views, clicks, log_position)).clip(max=1), "logs")


def _maximise(views: Sparse, clicks: Sparse, log_position: Floats) -> Floats:
    """Damped Newton steps on log e, with log e(1) held at 0."""
    prior = _roughness(log_position)
    log_seen = np.zeros(len(log_position))
    for _ in range(_NEWTON_STEPS):
        gradient, information = _score(views, clicks, log_seen)
        step = np.linalg.solve((information + prior)[1:, 1:], (gradient - prior @ log_seen)[1:])
        longest = np.abs(step).max()
        log_seen[1:] += step / max(1, longest)
        if longest < 1e-6:
            break
    return log_seen


def _score(views: Sparse, clicks: Sparse, log_seen: Floats) -> tuple[Floats, Floats]:
    """The gradient of the conditional log-likelihood in log e, and its Fisher information."""
    exposed = views @ sparse.diags_array(np.exp(log_seen))
    shares = sparse.diags_array(ratio(1, exposed.sum(axis=1))) @ exposed
    expected = sparse.diags_array(clicks.sum(axis=1)) @ shares
    totals = expected.sum(axis=0)
    return clicks.sum(axis=0) - totals, np.diag(totals) - (shares.T @ expected).toarray()


def _roughness(log_position: Floats) -> Floats:
    """The precision of a random walk in log position whose drift, the power, is left free."""
    gaps = np.diff(log_position)
    steps = np.diff(np.eye(len(log_position)), axis=0)
    about_drift = np.diag(1 / gaps) - 1 / gaps.sum()
    precision: Floats = steps.T @ about_drift @ steps / _WANDER**2
    return precision + 1e-6 * np.eye(len(log_position))
