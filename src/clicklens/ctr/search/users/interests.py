"""How far a user's searches lean towards ads like a given one.

    interest = (alike views + k) / (views x usual + k)

Each of the user's views counts by its likeness to the ad, and `usual` is the mean likeness of all
the board's views. k is learned: it is small where each user keeps to one line of work, and large
where everybody is shown the same kinds of ad.
"""

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.users.pasts import APPLIED, Pasts
from clicklens.ctr.search.users.profiles import UNIT

_PROBES = 128
_PAIRS_AT_ONCE, _LEAST_ADS = 100_000, 64  # so that the likenesses stay in the processor's cache
_LEAST_PRIOR, _MOST_PRIOR = 0.03, 100.0


def interest(topics: Ints, usual: Floats, pasts: Pasts, prior: float) -> Floats:
    """Views x the ads with these topics. An ad that is in many pasts is compared with them once."""
    events = np.concatenate(list(map(np.arange, pasts.first, pasts.end)))
    is_view = pasts.events.kind[events] != APPLIED
    starts = np.append(0, is_view.cumsum())[np.append(0, (pasts.end - pasts.first).cumsum())]
    shown = pasts.profiles.topics[pasts.events.ad[events[is_view]]]
    padded = np.pad(shown, ((0, 0), (0, 1)))  # a board whose ads share no word has no topics
    as_bytes = padded.view(f"V{padded.shape[1]}").ravel()
    _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    # Each past is summed in its own order, so it has the same digits in any batch.
    ones, distinct = np.ones(len(which), np.float32), shown[firsts].astype(np.float32)
    views = sparse.csr_array((ones, which, starts), (len(starts) - 1, len(firsts)))
    alike, step = (
        np.empty((len(starts) - 1, len(topics)), np.float32),
        _PAIRS_AT_ONCE // (len(firsts) + 1) + _LEAST_ADS,
    )
    for start in range(0, len(topics), step):
        alike[:, start : start + step] = views @ likeness(distinct, topics[start : start + step])
    found: Floats = (alike + prior) / (np.diff(starts).astype(np.float32)[:, None] * usual + prior)
    return found


def likeness(topics: Ints, others: Ints) -> Floats:
    """The fourth power of each positive cosine. Whole numbers add up alike in any batch."""
    alike: Floats = np.matmul(topics, others.T, dtype=np.float32)
    np.maximum(alike, 0, out=alike)
    alike *= np.float32(UNIT**-2)
    alike *= alike
    alike *= alike
    return alike


def learn_prior(topics: Ints, ad: Ints, user: Ints) -> float:
    """k, from views of the ads `ad` by numbered users, by the moments of a gamma-Poisson model.

    It is the variance of alike views that chance explains, over the variance that is left.
    """
    views = sparse.csr_array(
        (np.ones(len(ad), np.float32), (user, ad)), (user.max() + 1, len(topics))
    )
    probes = ad[np.linspace(0, len(ad) - 1, _PROBES).astype(int)]
    alike, counts = likeness(topics, topics[probes]), views.sum(axis=1)[:, None]
    shares = views.sum(axis=0) / len(ad)
    usual = shares @ alike
    expected, by_chance = counts * usual, counts * (shares @ alike**2 - usual**2)
    left = np.sum((views @ alike - expected) ** 2 - by_chance)
    prior = np.sum(by_chance * expected) / left if left > 0 else _MOST_PRIOR
    return float(f"{np.clip(prior, _LEAST_PRIOR, _MOST_PRIOR):.2g}")
