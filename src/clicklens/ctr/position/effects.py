"""Estimate e, the chance of being seen at each position, as log e with its covariance.

Good ads get good positions, so raw click rates overstate the decay. But given the clicks of one ad,
they fall on its views in proportion to e, whatever its CTR. That conditional likelihood is a
product of three comparisons, each less like an experiment than the one before:

1. One job, for one query and context, on one day. Only the position differs.
2. The same on different days. Ads lose clicks as they age, and often sink too, so an effect of age
   is fitted alongside.
3. One job under different queries. It stands high for the queries that it fits.

The later two may each be off by an unknown curve, which has a normal prior and is integrated out.
So they decide where the first has little to say, yield to it as it gains evidence, and never
narrow the error below their own possible bias. A weak prior draws the curve towards a power law,
which settles the positions that have few clicks.

An engine that learns from clicks lifts an ad after a good day, just as its rate regresses to the
mean. That makes the second comparison far too flat and the third too steep. Where the logs show
such feedback, the two are merged into one, in which those errors cancel.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.linalg import block_diag

from clicklens.ctr.arrays import Floats, Ints, Sparse, ratio
from clicklens.ctr.entries import Entries
from clicklens.threads import lazy_kernel


class _Comparison(NamedTuple):
    within: tuple[str, ...]
    """Views are compared with those that have the same values in these columns."""
    bias: float
    """The prior deviation of its bias, as a power of the position."""


_SAME_DAY = _Comparison(("search", "age"), 0.0)
_SAME_SEARCH = _Comparison(("search",), 0.04)
_SAME_JOB = _Comparison(("job",), 0.3)

_FEEDBACK_DEVIATIONS = 2.5
_USUAL_POWER = 0.5  # where the search for the curve starts
_POWER_LAW_DEVIATION = 0.2  # prior deviation of log e from a power law, per unit of log position
_AGE_KNOTS = np.array([0, 1, 2, 4, 8, 16, 32, 64, 128, 512])
_AGE_STEP = 0.3  # prior deviation of the change in the log click rate from one knot to the next
_NEWTON_STEPS, _TOLERANCE = 50, 5e-3


@dataclass(frozen=True)
class PositionEffects:
    """`log_seen[k - 1]` is log e(k), with e(1) = 1. Deeper positions keep the last value."""

    log_seen: Floats
    covariance: Floats

    @classmethod
    def exactly(cls, seen: list[float]) -> "PositionEffects":
        return cls(np.log(seen) - np.log(seen[0]), np.zeros((len(seen), len(seen))))

    @property
    def power_error(self) -> float:
        """The standard error of the power that joins e(1) to the tenth position, or the last."""
        depth = min(10, len(self.log_seen))
        return float(ratio(np.sqrt(self.covariance[depth - 1, depth - 1]), np.log(depth)))

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Rows of log e that the logs make about as likely as `log_seen`."""
        return random.multivariate_normal(self.log_seen, self.covariance, count, method="eigh")


def estimate_effects(rows: pa.Table, worst_power_error: float) -> PositionEffects | None:
    """From `Placements.table()`. None if chance alone gives the curve's power a worse error."""
    if not len(rows):
        return None
    position = rows["position"].to_numpy()
    log_position = np.log(np.arange(1, position.max() + 1))
    curve = slice(len(log_position))
    design = _design(position, rows["age"].to_numpy())
    views, clicks = rows["views"].to_numpy(), rows["clicks"].to_numpy()
    comparisons = [_SAME_DAY, *([] if has_feedback(rows) else [_SAME_SEARCH]), _SAME_JOB]
    bounds = [
        np.append(at, len(rows)) for at in [np.arange(len(rows)), *_nesting(rows, comparisons)]
    ]
    prior, bias = _prior_precision(log_position), _bias(log_position)

    effects = np.concatenate([-_USUAL_POWER * log_position, np.zeros(len(_AGE_KNOTS))])
    for _ in range(_NEWTON_STEPS):
        exposure = views * np.exp(design @ effects)
        scores = [_scores(Entries.of(design), exposure, clicks, *two) for two in pairwise(bounds)]
        gradient, information = -prior @ effects, prior
        for (own_gradient, own_information), (_, size) in zip(scores, comparisons, strict=True):
            discount = np.linalg.inv(np.eye(len(effects)) + own_information @ bias * size**2)
            gradient = gradient + discount @ own_gradient
            information = information + discount @ own_information
        step = np.linalg.solve(information[1:, 1:], gradient[1:])
        longest = np.abs(step).max()
        effects[1:] += step / max(1, longest)
        if longest < _TOLERANCE:
            break

    undiscounted = sum(own_information[curve, curve] for _, own_information in scores)
    if log_position @ undiscounted @ log_position < worst_power_error**-2:
        return None
    covariance = np.pad(np.linalg.inv(information[1:, 1:]), (1, 0))[curve, curve]
    return PositionEffects(effects[curve], (covariance + covariance.T) / 2)


def has_feedback(rows: pa.Table) -> bool:
    """Whether ads tend to stand higher after a lucky day than they did before it.

    Each day's surplus of clicks, given the job's others for that search, is multiplied by the rise
    from the day before to the day after. A wrong curve cannot make that sum large, nor can ageing
    while the pace of sinking is steady.
    """
    days, searches = _nesting(rows, [_SAME_DAY, _SAME_SEARCH])
    searches = days.searchsorted(searches)
    views, position = rows["views"].to_numpy(), rows["position"].to_numpy()
    per_row = views, views * position**-_USUAL_POWER, rows["clicks"].to_numpy()
    views, exposure, clicks = (np.add.reduceat(column, days) for column in per_row)
    search = np.repeat(np.arange(len(searches)), np.diff(searches, append=len(days)))
    rates = np.add.reduceat(clicks, searches) / np.add.reduceat(exposure, searches)
    surplus, height = clicks - exposure * rates[search], np.log(exposure / views)
    rise = (height[2:] - height[:-2]) * (search[2:] == search[:-2])
    evidence = np.bincount(search[1:-1], surplus[1:-1] * rise)
    return bool(evidence.sum() > _FEEDBACK_DEVIATIONS * np.linalg.norm(evidence))


def _design(position: Ints, age: Ints) -> Sparse:
    """A column for each position, then one for each knot of a broken line in age."""
    between = np.interp(age, _AGE_KNOTS, np.arange(len(_AGE_KNOTS)))
    knot = np.minimum(between.astype(int), len(_AGE_KNOTS) - 2)
    first = position.max()
    columns = np.column_stack([position - 1, first + knot, first + knot + 1])
    values = np.column_stack([np.ones(len(age)), knot + 1 - between, between - knot])
    parts = values.ravel(), columns.ravel(), np.arange(0, values.size + 1, 3)
    return sparse.csr_array(parts, shape=(len(age), first + len(_AGE_KNOTS)))


def _nesting(rows: pa.Table, comparisons: list[_Comparison]) -> list[Ints]:
    """For each comparison, the rows at which its sets begin. They are members of the next one's."""
    begins = np.arange(len(rows)) == 0
    nesting: list[Ints] = []
    for names, _ in reversed(comparisons):
        for key in (rows[name].to_numpy() for name in names):
            begins[1:] |= key[1:] != key[:-1]
        nesting.append(np.flatnonzero(begins))
    return nesting[::-1]


@lazy_kernel
def _scores(
    design: Entries, exposure: Floats, clicks: Floats, members: Ints, sets: Ints
) -> tuple[Floats, Floats]:
    """One comparison's gradient and Fisher information. `members` and `sets` are rows' bounds.

    A set's clicks fall on its members in proportion to their exposure. So its information is its
    clicks times the covariance of its members' mean columns.
    """
    starts, columns, values, width = design
    gradient, information = np.zeros(width), np.zeros((width, width))
    of_set, of_member, member = np.zeros(width), np.zeros(width), 0
    for at in range(len(sets) - 1):
        first, set_clicks, set_exposure = member, 0.0, 0.0
        for row in range(sets[at], sets[at + 1]):
            set_clicks, set_exposure = set_clicks + clicks[row], set_exposure + exposure[row]
        while members[member] < sets[at + 1]:
            member += 1
        if not set_clicks or member - first == 1:
            continue
        of_set[:] = 0
        for one in range(first, member):
            of_member[:], own_clicks, own_exposure = 0, 0.0, 0.0
            for row in range(members[one], members[one + 1]):
                own_clicks, own_exposure = own_clicks + clicks[row], own_exposure + exposure[row]
                for entry in range(starts[row], starts[row + 1]):
                    of_member[columns[entry]] += exposure[row] * values[entry]
            for i in range(width):
                if of_member[i]:
                    mean = of_member[i] / own_exposure
                    of_set[i] += of_member[i] / set_exposure
                    gradient[i] += (own_clicks - own_exposure * set_clicks / set_exposure) * mean
                    weight = mean * set_clicks / set_exposure
                    for j in range(width):
                        information[i, j] += weight * of_member[j]
        for i in range(width):
            if of_set[i]:
                for j in range(width):
                    information[i, j] -= set_clicks * of_set[i] * of_set[j]
    return gradient, information


def _prior_precision(log_position: Floats) -> Floats:
    """Random walks: in age, and in log position with a drift, the power, that is left free."""
    gaps = np.diff(log_position)
    steps, age_steps = (np.diff(np.eye(len(axis)), axis=0) for axis in (log_position, _AGE_KNOTS))
    about_drift = np.diag(1 / gaps) - 1 / gaps.sum()
    precision: Floats = block_diag(
        steps.T @ about_drift @ steps / _POWER_LAW_DEVIATION**2,
        age_steps.T @ age_steps / _AGE_STEP**2,
    )
    return precision + 1e-4 * np.eye(len(precision))


def _bias(log_position: Floats) -> Floats:
    """The covariance of a bias of size 1: mostly a power of the position, plus a random walk."""
    power, walk = np.outer(log_position, log_position), np.minimum.outer(*[log_position] * 2)
    covariance: Floats = block_diag(power + walk / 4, np.eye(len(_AGE_KNOTS)))
    return covariance
