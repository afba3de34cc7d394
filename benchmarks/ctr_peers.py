"""The usual ways to predict an ad's CTR from its text, each tuned on validation.

A peer yields its predictions for every ad under each of its settings; `tuned` picks among them.
All minimise the very measure that they are judged by: cross-entropy, every ad weighing the same.
"""

from collections.abc import Iterable, Iterator

import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse as sp
from glum import GeneralizedLinearRegressor
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from benchmarks.upworthy import Rates, Split

RIDGE_PENALTIES = 1.6 * 0.6 ** np.arange(12)
HOPELESS = 0.005  # a path ends once its validation gain is this far below its best
EMBEDDING_SCALES = (0.25, 0.5, 1.0)


def tuned(candidates: Iterable[Rates], split: Split) -> Rates:
    return max(candidates, key=lambda predicted: split.gain(predicted, split.valid))


def unigram_lasso(split: Split) -> Iterator[Rates]:
    """The 100 commonest title words and 1,000 commonest body words under one L1 penalty."""
    words = sp.hstack(
        [
            _indicators(split.ads.title, split, max_features=100),
            _indicators(_plain_bodies(split), split, max_features=1000),
        ],
        format="csr",
    )
    model = GeneralizedLinearRegressor(
        family="binomial", l1_ratio=1, alpha_search=True, n_alphas=16, min_alpha_ratio=0.03
    )
    model.fit(words[split.train], split.rates[split.train])
    for intercept, weights in zip(model.intercept_path_, model.coef_path_, strict=True):
        yield expit(intercept + words @ weights)


def tfidf_ridge(split: Split) -> Iterator[Rates]:
    for min_df in (1, 3):
        yield from _ridge_path(_tfidf(split, min_df), np.empty((len(split.ads), 0)), split)


def embedding_ridge(split: Split, embeddings: NDArray[np.float32]) -> Iterator[Rates]:
    words, centred = _tfidf(split, min_df=1), embeddings - embeddings[split.train].mean(axis=0)
    for scale in EMBEDDING_SCALES:
        yield from _ridge_path(words, scale * centred.astype(float), split)


def boosted_trees(split: Split) -> Iterator[Rates]:
    """LightGBM on the title's words, with and without the body's, stopped on validation."""
    titles = _indicators(split.ads.title, split, min_df=5)
    bodies = _indicators(_plain_bodies(split), split, max_features=1000)
    both = sp.hstack([titles, bodies], format="csr")
    for words, leaves in ((titles, 31), (both, 15), (both, 63)):
        settings = {
            "objective": "cross_entropy",
            "num_leaves": leaves,
            "learning_rate": 0.06,
            "feature_fraction": 0.2,
            "min_data_in_leaf": 20,
            "early_stopping_round": 50,
            "deterministic": True,
            "force_row_wise": True,
            "verbosity": -1,
        }
        train = lightgbm.Dataset(words[split.train], split.rates[split.train])
        valid = train.create_valid(words[split.valid], split.rates[split.valid])
        yield lightgbm.train(settings, train, 2000, valid_sets=[valid]).predict(words)


def _ridge_path(words: sp.csr_matrix, dense: NDArray[np.float64], split: Split) -> Iterator[Rates]:
    """L2-penalised logistic regression by SciPy, from a strong penalty to a weak one."""
    rates, width = split.rates[split.train], words.shape[1]
    train_words, train_dense = words[split.train], dense[split.train]

    def logits(point, words, dense):
        return point[0] + words @ point[1 : 1 + width] + dense @ point[1 + width :]

    def objective(point, penalty):
        z, weights = logits(point, train_words, train_dense), point[1:]
        errors = expit(z) - rates
        slopes = np.concatenate([errors @ train_words, errors @ train_dense]) + penalty * weights
        loss = np.sum(np.logaddexp(0, z) - rates * z) + penalty / 2 * weights @ weights
        return loss, np.append(errors.sum(), slopes)

    point, best = np.append(logit(rates.mean()), np.zeros(width + dense.shape[1])), -np.inf
    for penalty in RIDGE_PENALTIES:
        point = minimize(objective, point, (penalty,), "L-BFGS-B", jac=True, tol=1e-8).x
        predicted = expit(logits(point, words, dense))
        gain = split.gain(predicted, split.valid)
        if gain < best - HOPELESS:
            return
        best = max(best, gain)
        yield predicted


def _tfidf(split: Split, min_df: int) -> sp.csr_matrix:
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=min_df, sublinear_tf=True)
    return vectorizer.fit(split.ads.title.iloc[split.train]).transform(split.ads.title)


def _indicators(texts: pd.Series, split: Split, **vocabulary: int) -> sp.csr_matrix:
    vectorizer = CountVectorizer(binary=True, dtype=np.float64, **vocabulary)
    return vectorizer.fit(texts.iloc[split.train]).transform(texts)


def _plain_bodies(split: Split) -> pd.Series:
    return split.ads.description.str.replace(r"<[^>]*>|&\w+;", " ", regex=True)
