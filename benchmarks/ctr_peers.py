"""The usual ways to predict an ad's CTR, given the columns that we get, tuned by cross-validation.

A peer weighs each ad as the benchmark's measure does. Under the click filter it learns from the
ads that pass, and its intercept is then refitted on all.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, SplineTransformer

from benchmarks.ad_sets import AdSet, Rates, Rows
from clicklens.ctr.text.amounts import read_amount
from clicklens.optim import Design, TruncatedBinomial, fit
from clicklens.settings.loading import load_settings

INNER_FOLDS = 3
RIDGE_PENALTIES = 2.0 ** np.arange(5, -3, -1)  # times the mean curvature of an ad's loss
TREE_LEAVES = (4, 16)


@dataclass(frozen=True)
class Task:
    """Learn from the rows `train`, and predict the rows `test`."""

    data: AdSet
    train: Rows
    test: Rows
    min_clicks: int

    def kept(self, rows: Rows) -> Rows:
        """Without the click rule, peers learn from every ad."""
        ads, min_views = self.data.ads.iloc[rows], load_settings().filter.min_views
        passes = (ads.clicks >= self.min_clicks) & (ads.views >= min_views)
        return rows[passes] if self.min_clicks else rows

    def inner(self) -> Iterator["Task"]:
        for train, test in self.data.take(self.train).folds(INNER_FOLDS):
            yield Task(self.data, self.train[train], self.train[test], self.min_clicks)

    def recalibrated(self, logits: Rates) -> Rates:
        """Rates for every ad, shifted so that those of all training ads match their clicks."""
        rates, weights = self.data.rates[self.train], self.data.weights[self.train]
        shift = brentq(lambda z: weights @ (expit(logits[self.train] + z) - rates), -30, 30)
        return expit(logits + shift)

    def loss(self, logits: Rates) -> float:
        return float(self.data.divergences(self.recalibrated(logits))[self.test].sum())


def ridge(task: Task) -> Rates:
    """Logistic, with one L2 penalty: tf-idf words, pairs and parts, one-hot columns, splines."""
    titles, bodies = _texts(task.data)
    tfidf = {"min_df": 2, "sublinear_tf": True}
    blocks = [
        _vectorised(TfidfVectorizer(ngram_range=(1, 2), **tfidf), titles, task),
        _vectorised(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **tfidf), titles, task),
        _vectorised(TfidfVectorizer(ngram_range=(1, 2), **tfidf), bodies, task),
        _one_hot(task),
        *(_spline(values, task) for values in _numbers(task.data)),
    ]
    columns = sp.hstack(blocks, format="csr")
    losses = [[one.loss(logits) for logits in _ridge_path(columns, one)] for one in task.inner()]
    best = int(np.sum(losses, axis=0).argmin())
    return task.recalibrated(list(_ridge_path(columns, task, best + 1))[-1])[task.test]


def boosted_trees(task: Task) -> Rates:
    """LightGBM on words, one-hot columns and numbers. Leaves and rounds are cross-validated."""
    titles, bodies = _texts(task.data)
    blocks = [
        _vectorised(CountVectorizer(binary=True, ngram_range=(1, 2), min_df=5), titles, task),
        _vectorised(CountVectorizer(binary=True, max_features=1000), bodies, task),
        _one_hot(task),
        *(sp.csr_matrix(values[:, None]) for values in _numbers(task.data)),
    ]
    columns, rows = sp.hstack(blocks, format="csr", dtype=float), task.kept(task.train)
    data = lightgbm.Dataset(
        columns[rows], task.data.rates[rows], weight=task.data.weights[rows], free_raw_data=False
    )
    folds = list(task.data.take(rows).folds(INNER_FOLDS))
    trials = []
    for leaves in TREE_LEAVES:
        settings = {
            "objective": "cross_entropy",
            "num_leaves": leaves,
            "learning_rate": 0.05,
            "feature_fraction": 0.3,
            "min_data_in_leaf": 10,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        stop = lightgbm.early_stopping(50, verbose=False)
        curve = lightgbm.cv(settings, data, 2000, folds, callbacks=[stop])
        losses = curve["valid cross_entropy-mean"]
        trials.append((losses[-1], len(losses), settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    logits = lightgbm.train(settings, data, rounds).predict(columns, raw_score=True)
    return task.recalibrated(logits)[task.test]


def _ridge_path(columns: sp.csr_matrix, task: Task, steps: int | None = None) -> Iterator[Rates]:
    """Every ad's logit under each penalty. Our solver is used, for its truncated loss."""
    rows, data = task.kept(task.train), task.data
    views, clicks = data.ads.views.to_numpy()[rows], data.ads.clicks.to_numpy()[rows]
    loss = TruncatedBinomial(views, clicks, data.weights[rows] / views, task.min_clicks)
    design, fitted, rate = Design.of(columns[rows]), None, data.rates[rows].mean()
    unit = data.weights[rows].mean() * rate * (1 - rate)
    for penalty in RIDGE_PENALTIES[:steps]:
        fitted = fit(design, loss, l2=unit * penalty, start=fitted, tol=1e-3)
        yield columns @ fitted.coef + fitted.intercept


def _texts(data: AdSet) -> tuple[pd.Series, pd.Series]:
    bodies = data.ads.description.fillna("").str.replace(r"<[^>]*>|&\w+;", " ", regex=True)
    return data.ads.title, bodies


def _vectorised(vectorizer: CountVectorizer, texts: pd.Series, task: Task) -> sp.csr_matrix:
    if not texts.any():
        return sp.csr_matrix((len(texts), 0))
    return vectorizer.fit(texts.iloc[task.train]).transform(texts)


def _one_hot(task: Task) -> sp.csr_matrix:
    table = task.data.ads[["employer", *task.data.categories]].fillna("")
    return OneHotEncoder(handle_unknown="ignore").fit(table.iloc[task.train]).transform(table)


def _numbers(data: AdSet) -> list[Rates]:
    cells = (data.ads[name].fillna("") for name in data.numbers)
    return [np.array([read_amount(cell).value for cell in column]) for column in cells]


def _spline(values: Rates, task: Task) -> sp.csr_matrix:
    logs, spline = (
        np.log1p(values)[:, None],
        SplineTransformer(knots="quantile", handle_missing="zeros"),
    )
    return sp.csr_matrix(np.hstack([spline.fit(logs[task.train]).transform(logs), np.isnan(logs)]))
