"""The order of the ads on each of many pages."""

import numpy as np

from clicklens.ctr.arrays import Floats, Ints


def places(pages: Ints, scores: Floats) -> Ints:
    """Each row's place on its page, from 0 for the highest score. Ties keep the rows' order."""
    order = np.lexsort((-scores, pages))
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order)) - np.searchsorted(pages[order], pages[order])
    return place
