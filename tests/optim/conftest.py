from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse
from scipy.special import expit


@dataclass
class Ads:
    """Correlated dense columns, sparse ones of falling frequency, and a long tail of views."""

    dense: np.ndarray
    sparse: scipy.sparse.csr_array
    views: np.ndarray
    clicks: np.ndarray

    @property
    def matrix(self):
        return scipy.sparse.hstack([scipy.sparse.csr_array(self.dense), self.sparse], format="csr")

    @property
    def rates(self):
        return self.clicks / self.views


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def make_ads(random):
    def make(rows=1500, words=60, binary=True):
        sizes = np.exp(0.4 * (random.normal(size=(rows, 3)) + random.normal(size=(rows, 1))))
        dense = np.hstack([sizes, np.log(sizes), sizes**2]).astype(np.float32)
        is_present = random.random((rows, words)) < 2 / random.permutation(np.arange(5, words + 5))
        values = 1 if binary else random.uniform(0.2, 1, is_present.shape)
        sparse = scipy.sparse.csr_array((is_present * values).astype(np.float32))
        logits = dense @ random.normal(0, 0.1, 9) + sparse @ random.normal(0, 0.4, words) - 2.5
        views = np.ceil(random.lognormal(3, 1, rows))
        clicks = random.binomial(views.astype(int), expit(logits)).astype(float)
        return Ads(dense.astype(float), sparse.astype(float), views, clicks)

    return make
