"""How far a user's searches lean towards ads like a given one.

    interest = (alike views + k) / (views x usual + k)

Each of the user's views counts by its likeness to the ad, and `usual` is the mean likeness of all
the board's views. k is learned: it is small where each user keeps to one line of work, and large
where everybody is shown the same kinds of ad.
"""

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.users.profiles import UNIT

_PROBES = 128
_LEAST_PRIOR, _MOST_PRIOR = 0.03, 100.0


def interest(topics: Ints, usual: Floats, rows: Ints, shown: Ints, prior: float) -> Floats:
    """In these `rows` of some ads, for a user who was `shown` ads with these topics."""
    alike, _ = compared(topics, rows, shown, len(shown))
    found: Floats = (alike + prior) / (len(shown) * usual.take(rows) + prior)
    return found


def compared(topics: Ints, rows: Ints, shown: Ints, counted: int) -> tuple[Floats, Ints]:
    """For `rows`: the summed `likeness` to the first of the `shown`, and the nearest of all."""
    from clicklens.ctr.search.users.tallies import alike_views  # which loads numba

    return alike_views(topics, rows.astype(np.int32, copy=False), shown.astype(np.float32), counted)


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
