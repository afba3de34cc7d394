"""A user's past as measures of a view: how they took to ads that are like this one.

Most are lifts, log((clicks + k) / (expected clicks + k)), over the events that are like the view in
one way. That is a user's shrunken effect for an employer or a topic, as in GLMix, but computed
from the events when it is needed. What is expected allows for how readily the user clicks at all.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import OF_TIME, OF_TOPICS, Profiles

# The sums that measures are made of. The first five are those of tallies.py.
CLICKS, EXPECTED, APPLIED, EXPECTED_APPLIED, SEEN = range(5)
USUAL, USUAL_APPLIED, EXCESS, EXCESS_APPLIED, PASSED, EXPECTED_PASSED, NOTHING = range(5, 12)
_ALL, _SAME_AD = 0, OF_TIME  # two of the likenesses


class _Measure(NamedTuple):
    """(top + a) / (bottom + b), or its logarithm. Those of one sort and likeness share a prior."""

    sort: str
    likeness: int
    top: int
    a: float
    bottom: int
    b: float
    is_over_all: bool = False
    """Whether `bottom` is summed over the whole past, and not by the likeness."""
    is_log: bool = True


def _measures(traits: int, numbers: int, has_applications: bool) -> Iterator[_Measure]:
    first_signed = OF_TIME + traits + OF_TOPICS
    alike, signed = range(_SAME_AD, first_signed), range(first_signed, first_signed + 1 + numbers)
    for k in (0.5, 3):  # with a light prior and a heavy one, the weights choose the shrinkage
        for when in range(OF_TIME):
            yield _Measure("clicks", when, CLICKS, k, EXPECTED, k)
            yield _Measure("clicks", when, PASSED, k, EXPECTED_PASSED, k)
        yield from (_Measure("clicks", like, CLICKS, k, USUAL, k) for like in alike)
    yield from (_Measure("clicks", _ALL, top, 1, NOTHING, 1) for top in (CLICKS, EXPECTED))
    yield from (_Measure("clicks", like, EXCESS, 0, USUAL, 5, True, False) for like in signed)
    # The same ad: how often it was passed over, whether shown, whether clicked, and how often.
    yield _Measure("clicks", _SAME_AD, PASSED, 1, NOTHING, 1)
    for top, bottom in ((SEEN, SEEN), (CLICKS, CLICKS), (CLICKS, SEEN)):
        yield _Measure("clicks", _SAME_AD, top, 0, bottom, 0.01, is_log=False)
    # What a user is shown says what they search for, whether they click or not.
    for like in alike[1:]:
        yield _Measure("views", like, SEEN, 1, NOTHING, 1)
        yield _Measure("views", like, SEEN, 0.5, SEEN, 5, is_over_all=True)
        yield _Measure("share of clicks", like, CLICKS, 0.5, CLICKS, 2, is_over_all=True)
    if has_applications:
        yield _Measure("applications", _ALL, APPLIED, 2, EXPECTED_APPLIED, 2)
        yield from (_Measure("applications", like, APPLIED, 2, USUAL_APPLIED, 2) for like in alike)
        for like in signed:
            yield _Measure("applications", like, EXCESS_APPLIED, 0, USUAL_APPLIED, 5, True, False)
        yield _Measure("has applied", _SAME_AD, APPLIED, 0, APPLIED, 0.01, is_log=False)


@dataclass(frozen=True)
class Measures:
    """The measures that ads with some kind of profile have, as arrays with an entry for each."""

    rows: Ints
    """2 x measures: the top and the bottom, among all the sums of all the likenesses."""
    priors: Floats
    logs: int
    """The measures that are logarithms come first."""
    groups: Ints
    is_of_same_ad: Mask

    @classmethod
    def like(cls, ads: Profiles) -> "Measures":
        return _tabled(ads.keys.shape[1], ads.numbers.shape[1], ads.rates.shape[1] > 1)

    def of(self, ads: Profiles, pasts: Pasts, position: PositionCurve) -> Floats:
        """Measures x views."""
        from clicklens.ctr.search.users.tallies import ratios  # which loads numba

        past = pasts.first, pasts.end, pasts.profiles.fields, pasts.events.fields
        values = ratios(ads.fields, *past, position.seen, self.rows, self.priors)
        np.log(values[: self.logs], out=values[: self.logs])
        return values


@cache
def _tabled(traits: int, numbers: int, has_applications: bool) -> Measures:
    every = sorted(_measures(traits, numbers, has_applications), key=lambda one: not one.is_log)
    width = OF_TIME + traits + OF_TOPICS + 1 + numbers
    tops = [one.top * width + one.likeness for one in every]
    bottoms = [one.bottom * width + (_ALL if one.is_over_all else one.likeness) for one in every]
    names = [f"{one.sort} {one.likeness if one.likeness >= OF_TIME else _ALL}" for one in every]
    return Measures(
        np.array([tops, bottoms]),
        np.array([[one.a for one in every], [one.b for one in every]], np.float32),
        sum(one.is_log for one in every),
        np.unique(names, return_inverse=True)[1],
        np.array([one.likeness == _SAME_AD for one in every]),
    )
