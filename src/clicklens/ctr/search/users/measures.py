"""A user's past as measures of an ad."""

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import Profiles


def measures_of(ads: Profiles, pasts: Pasts, position: PositionCurve) -> tuple[Floats, Ints]:
    from clicklens.ctr.search.users.tallies import tallies

    e, p = pasts.events, pasts.profiles
    T = tallies(
        ads.keys,
        ads.topics,
        ads.numbers,
        pasts.first,
        pasts.end,
        p.keys,
        p.topics,
        p.numbers,
        p.rates,
        e.ad,
        e.time,
        e.position,
        e.kind,
        position.seen,
    )
    cols = []
    g = []
    n = ads.keys.shape[1] + 3
    for o in range(3):
        y, e = T[2 * o], T[2 * o + 1]
        U = (y[0] + 1.5) / (e[0] + 1.5)
        r = y - U * e
        for k in (0.5, 3):
            cols.append(np.log((y[:1] + k) / (e[:1] + k)))
            g.append([0 + 40 * o])
            cols.append(np.log((y[1:n] + k) / (U * e[1:n] + k)))
            g.append(np.arange(1, n) + 40 * o)
        cols.append(r[n:] / (U * e[0] + 5))
        g.append(np.arange(n, len(y)) + 40 * o)
        cols.append(np.stack([np.log1p(e[0]), np.log1p(y[0])]))
        g.append([40 * o] * 2)
        cols.append(np.stack([np.minimum(y[1], 1), e[1] > 0, np.sqrt(e[1]) * (y[1] == 0)]))
        g.append([1 + 40 * o] * 3)
    return np.concatenate(cols, dtype=np.float32), np.concatenate(g)


def with_logit(measures: Floats, groups: Ints, logit: Floats) -> tuple[Floats, Ints]:
    return np.vstack([measures, logit], dtype=np.float32), np.append(groups, 39)
