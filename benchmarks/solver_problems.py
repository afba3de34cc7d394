"""The problems of the solver benchmark: L1-penalised logistic regression at C_max / 100."""

import functools
from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.special import expit

from benchmarks.real_data import real_data

DENSE, FACTORS, SPARSE, WORDS_PER_ROW = 45, 5, 1100, 80


@dataclass(frozen=True)
class Problem:
    """Every entry is exact in float32, so that each solver may pick its precision."""

    name: str
    dense: np.ndarray
    sparse: scipy.sparse.csc_matrix
    y: np.ndarray
    weights: np.ndarray

    @functools.cached_property
    def l1(self) -> float:
        slopes = self.weights * (np.average(self.y, weights=self.weights) - self.y)
        return np.abs(self.column_sums(slopes)).max() / 100

    def matrix(self) -> scipy.sparse.csc_matrix:
        return scipy.sparse.hstack([scipy.sparse.csc_matrix(self.dense), self.sparse], "csc")

    def logits(self, coef: np.ndarray, intercept: float) -> np.ndarray:
        split = self.dense.shape[1]
        return self.dense @ coef[:split] + self.sparse @ coef[split:] + intercept

    def column_sums(self, weights: np.ndarray) -> np.ndarray:
        return np.append(weights @ self.dense, weights @ self.sparse)

    def loss(self, logits: np.ndarray) -> float:
        return self.weights @ (np.logaddexp(0, logits) - self.y * logits)

    def objective(self, coef: np.ndarray, intercept: float) -> float:
        return self.loss(self.logits(coef, intercept)) + self.l1 * np.abs(coef).sum()


def job_ads(rows: int) -> Problem:
    """Dense columns that share a few factors, words by Zipf's law, and a long tail of views."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(rows, FACTORS)) @ random.normal(size=(FACTORS, DENSE))
    dense = shared + random.normal(0, 1.5, (rows, DENSE))
    dense = (dense / dense.std(axis=0)).astype(np.float32).astype(np.float64, order="F")
    sparse = _words(random, rows)
    effects = random.normal(0, 0.2, SPARSE) * (random.random(SPARSE) < 0.1)
    rates = expit(dense @ random.normal(0, 0.1, DENSE) + sparse @ effects - 3.8)
    views = 5 + random.lognormal(3.5, 1, rows).astype(int)
    return Problem(
        f"{rows:,} rows", dense, sparse, random.binomial(views, rates) / views, 1.0 * views
    )


def _words(random: np.random.Generator, rows: int) -> scipy.sparse.csc_matrix:
    shares = (np.arange(SPARSE) + 20.0) ** -0.8
    counts = random.binomial(rows, random.permutation(shares) * WORDS_PER_ROW / shares.sum())
    columns = [np.sort(random.choice(rows, count, replace=False)) for count in counts]
    indices, starts = np.concatenate(columns, dtype=np.int32), np.append(0, counts.cumsum())
    return scipy.sparse.csc_matrix((np.ones(len(indices)), indices, starts), (rows, SPARSE))


def a9a() -> Problem:
    from sklearn.datasets import load_svmlight_file

    matrix, labels = load_svmlight_file(real_data("a9a") / "a9a.gz")
    sparse = scipy.sparse.csc_matrix(matrix.toarray())
    return Problem(
        "a9a", np.empty((len(labels), 0)), sparse, 1.0 * (labels > 0), np.ones(len(labels))
    )
