"""What an engineer would build in place of the personal model: histories as columns, and a learner.

A `log` holds the views that are known, with `clicked` and perhaps `applied_at`. Each column of a
row is computed from the log's earlier pages alone, in training as in the test.
"""

from collections.abc import Callable

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.search_peers import PRIOR_CLICKS, Floats

Predict = Callable[[pd.DataFrame], Floats]
TOPICS = 16
LEAVES, INVERSE_PENALTIES = (8, 31), (0.001, 0.01, 0.1)


def earlier(rows: pd.DataFrame, events: pd.DataFrame, keys: list[str], name: str) -> Floats:
    """For each row, the sum of a column over the earlier events that have the row's keys."""
    both = pd.concat([one[[*keys, "timestamp"]] for one in (rows, events)], ignore_index=True)
    groups = both.groupby(keys).ngroup().fillna(-1).to_numpy(np.int64) << 32
    seconds = (both["timestamp"] - both["timestamp"].min()).dt.total_seconds().to_numpy(np.int64)
    asked, past = np.split(groups + seconds, [len(rows)])
    order, group = np.argsort(past), groups[: len(rows)]
    totals = np.append(0, events[name].to_numpy(float)[order].cumsum())
    first, last = np.searchsorted(past[order], [group, asked])
    return np.where(group < 0, 0, totals[last] - totals[first])


def record(
    rows: pd.DataFrame, log: pd.DataFrame, keys: list[str], level: Floats | float = 1.0
) -> dict[str, Floats]:
    """The clicks over those `expected` at this `level`, shrunken, and how much they rest on."""
    clicks, expected = (earlier(rows, log, keys, name) for name in ("clicked", "expected"))
    name = "_".join(keys)
    columns = {
        f"{name}_lift": np.log((clicks + PRIOR_CLICKS) / (expected * level + PRIOR_CLICKS)),
        f"{name}_expected": np.log1p(expected),
        f"{name}_clicks": np.log1p(clicks),
    }
    if "applied_at" in log:
        made = log.assign(timestamp=log["applied_at"], made=1).dropna(subset="timestamp")
        applications, share = earlier(rows, made, keys, "made"), len(made) / log["clicked"].sum()
        columns[f"{name}_applications"] = np.log1p(applications)
        columns[f"{name}_conversion"] = np.log(
            (applications + PRIOR_CLICKS) / (clicks * share + PRIOR_CLICKS)
        )
    return columns


def user_columns(rows: pd.DataFrame, log: pd.DataFrame, kinds: list[str]) -> dict[str, Floats]:
    """The user's click rate, overall and on the last page, and record with each of `kinds`."""
    columns = record(rows, log, ["user_id"])
    level = np.exp(columns["user_id_lift"])
    for kind in kinds:
        columns |= record(rows, log, ["user_id", kind], level)
    passed = log.assign(passed=1 - log["clicked"].astype(int))
    columns["passed_over"] = np.log1p(earlier(rows, passed, ["user_id", "job_id"], "passed"))

    pages = log.groupby(["user_id", "timestamp"], as_index=False)[["clicked", "expected"]].sum()
    pages["lift"] = np.log((pages["clicked"] + 1) / (pages["expected"] + 1))
    # The changes from page to page add up to the latest page's figure.
    pages["change"] = pages["lift"] - pages.groupby("user_id")["lift"].shift(fill_value=0)
    columns["last_page_lift"] = earlier(rows, pages, ["user_id"], "change")
    return columns


def tfidf(texts: pd.Series) -> Floats:
    vectorizer = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), min_df=2, max_df=0.5)
    return vectorizer.fit_transform(texts.fillna(""))


def topics(texts: pd.Series) -> pd.DataFrame:
    found = TruncatedSVD(TOPICS, random_state=0).fit_transform(tfidf(texts))
    return pd.DataFrame(found).add_prefix("topic_")


def likeness_of_texts(texts: pd.Series) -> Floats:
    vectors = tfidf(texts)
    return (vectors @ vectors.T).toarray()


def likeness_of_numbers(numbers: pd.Series) -> Floats:
    scores = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    return np.exp(-(np.subtract.outer(scores, scores) ** 2))


def likeness_columns(
    rows: pd.DataFrame, log: pd.DataFrame, likenesses: dict[str, Floats]
) -> dict[str, Floats]:
    """How like each row's ad is to those that its user clicked, and to those passed over.

    Each of `likenesses` is a matrix of ads by ads, and the column `ad` indexes it.
    """
    measures = ("clicked", "passed", "difference", "nearest", "lift")
    found = np.zeros((len(likenesses), len(measures), len(rows)))
    own_rows, own_log = rows.groupby("user_id").indices, log.groupby("user_id").indices
    ads, times = (rows[name].to_numpy() for name in ("ad", "timestamp"))
    logged = [log[name].to_numpy() for name in ("ad", "timestamp", "clicked", "expected")]
    for user in own_rows.keys() & own_log.keys():
        at, (ad, time, clicked, expected) = own_rows[user], (one[own_log[user]] for one in logged)
        (seen, ad), (pages, page) = (np.unique(one, return_inverse=True) for one in (ad, time))
        # Row p has the user's totals for each ad before their page p.
        totals = np.zeros((3, len(pages) + 1, len(seen)))
        for total, values in zip(totals, (clicked, 1.0 - clicked, expected), strict=True):
            np.add.at(total, (page + 1, ad), values)
        totals = totals.cumsum(axis=1)
        now, (asked, ask) = (
            np.searchsorted(pages, times[at]),
            np.unique(ads[at], return_inverse=True),
        )
        clicks, passes, usual = totals.sum(axis=2)[:, now]
        level, liked = (clicks + PRIOR_CLICKS) / (usual + PRIOR_CLICKS), totals[0, -1] > 0
        for columns, matrix in zip(found, likenesses.values(), strict=True):
            like = matrix[np.ix_(seen, asked)]
            to_clicked, to_passed, to_usual = (totals @ like)[:, now, ask]
            mean = (to_clicked + to_passed) / np.maximum(clicks + passes, 1)
            means = (to_clicked + mean) / (clicks + 1), (to_passed + mean) / (passes + 1)
            nearest = (like[liked].T[ask] * (totals[0][:, liked][now] > 0)).max(axis=1, initial=0)
            lift = np.log((to_clicked + 0.5) / (to_usual * level + 0.5))
            columns[:, at] = *means, means[0] - means[1], nearest, lift
    names = [f"{name}_{measure}_likeness" for name in likenesses for measure in measures]
    return dict(zip(names, found.reshape(len(names), -1), strict=True))


def fit_logistic(columns: pd.DataFrame, labels: pd.Series, is_last: pd.Series) -> Predict:
    """A ridge whose penalty is chosen on the last day, refitted on all days."""

    def fit(inverse_penalty: float, rows: pd.Series | slice) -> Pipeline:
        encoder = make_column_transformer(
            (
                OneHotEncoder(handle_unknown="ignore"),
                make_column_selector(dtype_include="category"),
            ),
            remainder=StandardScaler(),
        )
        model = make_pipeline(encoder, LogisticRegression(C=inverse_penalty, max_iter=1000))
        return model.fit(columns[rows], labels[rows])

    def loss(inverse_penalty: float) -> float:
        chances = fit(inverse_penalty, ~is_last).predict_proba(columns[is_last])
        return log_loss(labels[is_last], chances)

    model = fit(min(INVERSE_PENALTIES, key=loss), slice(None))
    return lambda asked: model.predict_proba(asked)[:, 1]


def fit_trees(
    columns: pd.DataFrame, labels: pd.Series, is_last: pd.Series, arrived: Floats | float = 1.0
) -> Predict:
    """LightGBM, with the size and number of its trees chosen on the last day, refitted on all.

    Only the share `arrived` of a row's positive labels is known yet. An offset allows for that.
    """
    arrived = np.broadcast_to(arrived, len(labels))
    rate = labels.sum() / arrived.sum()
    data = lightgbm.Dataset(
        columns, labels, init_score=logit(rate * arrived), params={"verbose": -1}
    )
    options = {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100, "verbose": -1}
    options |= {"feature_fraction": 0.5, "lambda_l2": 10, "cat_smooth": 50, "cat_l2": 50}
    train, valid = (data.subset(np.flatnonzero(rows).tolist()) for rows in (~is_last, is_last))
    trials = {
        leaves: lightgbm.train(
            options | {"num_leaves": leaves},
            train,
            2000,
            valid_sets=[valid],
            callbacks=[lightgbm.early_stopping(50, verbose=False)],
        )
        for leaves in LEAVES
    }
    leaves = min(trials, key=lambda one: trials[one].best_score["valid_0"]["binary_logloss"])
    model = lightgbm.train(options | {"num_leaves": leaves}, data, trials[leaves].best_iteration)
    return lambda asked: expit(logit(rate) + model.predict(asked, raw_score=True))


def arrived_share(log: pd.DataFrame, end: pd.Timestamp) -> Floats:
    """For each view, the share of applications that come by `end`, as the oldest views show."""
    oldest = log[log["timestamp"] <= log["timestamp"].quantile(0.25)]
    delays = np.sort((oldest["applied_at"] - oldest["timestamp"]).dropna())
    return (np.searchsorted(delays, (end - log["timestamp"]).to_numpy()) + 1) / (len(delays) + 1)
