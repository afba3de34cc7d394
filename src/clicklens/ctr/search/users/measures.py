"""A user's past as measures of a view: how they took to ads that are like this one.

Most are lifts, log((clicks + k) / (expected clicks + k)), over the events that are like the view in
one way. That is a user's shrunken effect for an employer or a topic, as in GLMix, but computed
from the events when it is needed. What is expected allows for how readily the user clicks at all.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import OF_TIME, OF_TOPICS, Profiles

_SAME_AD = OF_TIME  # the first likeness after those of time
# Each k, in clicks. With a light and a heavy one, the weights choose the shrinkage.
_PRIORS = np.array([0.5, 3], np.float32)[:, None, None]
_USERS_PRIOR, _SIGNED_PRIOR, _APPLICATIONS_PRIOR = 1.5, 5, 2

Layout = tuple[tuple[str, int, int, int], ...]
"""For each block of measures: its sort, its first likeness, how many likenesses, and its rows."""


@dataclass(frozen=True)
class Measures:
    values: Floats
    """Measures x views."""
    layout: Layout

    @classmethod
    def of(cls, ads: Profiles, pasts: Pasts, position: PositionCurve) -> "Measures":
        from clicklens.ctr.search.users.tallies import tallies  # which loads numba

        past = pasts.profiles.fields, pasts.events.fields
        sums = tallies(ads.fields, pasts.first, pasts.end, *past, position.seen)
        clicks, expected, seen, applied, expected_applied = sums
        times, signed = slice(OF_TIME), OF_TIME + ads.keys.shape[1] + OF_TOPICS
        alike, others = slice(_SAME_AD, signed), slice(_SAME_AD + 1, signed)
        passed = np.maximum(seen[: _SAME_AD + 1] - clicks[: _SAME_AD + 1], 0)
        # The same ad: whether it was clicked, whether it was shown, and how often passed over.
        was_clicked, passes = np.minimum(clicks[_SAME_AD], 1), np.log1p(passed[_SAME_AD])
        of_same_ad = np.array([was_clicked, seen[_SAME_AD] > 0, passes, passes * was_clicked])
        usual, usual_applied = _for_user(clicks, expected), _for_user(applied, expected_applied)
        # Each block ends in the axes likenesses x views.
        blocks = [
            ("clicks", 0, _lift(clicks[times], expected[times], _PRIORS)),
            ("clicks", 0, _lift(passed[times], seen[times] - expected[times], _PRIORS)),
            ("clicks", 0, np.log1p(sums[:2, :1])),
            ("clicks", _SAME_AD, of_same_ad[:, None]),
            ("clicks", _SAME_AD, _lift(clicks[alike], usual[alike], _PRIORS)),
            ("clicks", signed, (clicks - usual)[signed:] / (usual[0] + _SIGNED_PRIOR)),
            ("views", _SAME_AD + 1, np.log1p(seen[others])),
            ("views", _SAME_AD + 1, np.log((seen[others] + 0.5) / (seen[0] + 5))),
            ("share of clicks", _SAME_AD + 1, np.log((clicks[others] + 0.5) / (clicks[0] + 2))),
        ]
        if ads.rates.shape[1] > 1:
            k, excess = _APPLICATIONS_PRIOR, (applied - usual_applied)[signed:]
            blocks += [
                ("applications", 0, _lift(applied[:1], expected_applied[:1], k)),
                ("applications", _SAME_AD, _lift(applied[alike], usual_applied[alike], k)),
                ("applications", signed, excess / (usual_applied[0] + _SIGNED_PRIOR)),
                ("has applied", _SAME_AD, np.minimum(applied[_SAME_AD], 1)[None]),
            ]
        rows = [values.reshape(-1, values.shape[-1]) for _, _, values in blocks]
        layout = tuple(
            (sort, first, values.shape[-2], len(flat))
            for (sort, first, values), flat in zip(blocks, rows, strict=True)
        )
        return cls(np.concatenate(rows, dtype=np.float32), layout)

    @property
    def groups(self) -> Ints:
        """A number for each measure, shared by those of one sort and likeness."""
        return _described(self.layout)[0]

    @property
    def is_of_same_ad(self) -> Mask:
        return _described(self.layout)[1]


def _lift(observed: Floats, expected: Floats, prior: Floats | float) -> Floats:
    lift: Floats = np.log((observed + prior) / (expected + prior))
    return lift


def _for_user(observed: Floats, expected: Floats) -> Floats:
    """`expected`, scaled by how the user's whole past compares with it."""
    scaled: Floats = expected * ((observed[0] + _USERS_PRIOR) / (expected[0] + _USERS_PRIOR))
    return scaled


@cache
def _described(layout: Layout) -> tuple[Ints, Mask]:
    measures = [
        (sort, first + row % likenesses)
        for sort, first, likenesses, rows in layout
        for row in range(rows)
    ]
    names = [f"{sort} {likeness * (likeness >= OF_TIME)}" for sort, likeness in measures]
    is_of_same_ad = np.array([likeness == _SAME_AD for _, likeness in measures])
    return np.unique(names, return_inverse=True)[1], is_of_same_ad
