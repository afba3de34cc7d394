"""What a job board's engineer would use in place of the search model."""

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.matching.match import MEASURES, Matcher
from clicklens.ctr.search.views import Labels

Floats = NDArray[np.float64]
HISTORIES = (["job_id"], ["text"], ["employer"], ["query"], ["text", "query"], ["title", "query"])
PRIOR_CLICKS = 3.0


def boosting_columns(jobs: pd.DataFrame, views: pd.DataFrame, known: int) -> pd.DataFrame:
    """Every column of the logs, our own match scores, and click histories.

    A view's histories are those of earlier days, among the first `known` views.
    """
    ads = Jobs.of(pa.Table.from_pandas(jobs))
    job = pd.Index(jobs["job_id"]).get_indexer(views["job_id"])
    posting = jobs.assign(
        text=jobs.groupby(["employer", "title", "description"], dropna=False).ngroup()
    )
    rows = views.join(
        posting.drop(columns=["description", *posting.columns.intersection(views.columns)])
        .iloc[job]
        .set_index(views.index)
    )
    match = Matcher.learn(ads).measure(WordIndex.of(ads), job, Labels.of(pa.array(views["query"])))
    columns = pd.DataFrame(match, views.index, [f"match {n}" for n in range(len(MEASURES))])
    columns["position"], columns["salary"] = rows["position"], rows["salary"]
    columns["age"] = (pd.to_datetime(rows["day"]) - pd.to_datetime(rows["posted_at"])).dt.days
    columns["title length"] = rows["title"].str.len()
    for name in ("device", "employer", "industry"):
        columns[name] = rows[name].astype("category")

    is_known = np.arange(len(views)) < known
    by_position = views[is_known].groupby("position")["clicked"].mean()
    rows["expected"] = rows["position"].map(by_position) * is_known
    rows["clicks"] = rows["clicked"] * is_known
    for keys in HISTORIES:
        daily = rows.groupby([*keys, "day"], dropna=False)[["clicks", "expected"]].sum()
        before = daily.groupby(keys, dropna=False).cumsum() - daily
        past, name = rows[[*keys, "day"]].join(before, on=[*keys, "day"]), " ".join(keys)
        columns[f"{name} rate"] = (past["clicks"] + PRIOR_CLICKS) / (
            past["expected"] + PRIOR_CLICKS
        )
        columns[f"{name} exposure"] = past["expected"]
    return columns.rename(columns=lambda name: name.replace(" ", "_"))


def fit_boosting(columns: pd.DataFrame, clicked: pd.Series, days: pd.Series) -> lightgbm.Booster:
    """LightGBM, with its number of trees chosen on the last day, and then refitted on all days."""
    options = {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100, "verbose": -1}
    is_last = days == days.max()
    trial = lightgbm.train(
        options,
        lightgbm.Dataset(columns[~is_last], clicked[~is_last]),
        1000,
        valid_sets=[lightgbm.Dataset(columns[is_last], clicked[is_last])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    return lightgbm.train(options, lightgbm.Dataset(columns, clicked), trial.best_iteration)


def position_based_model(train: pd.DataFrame, test: pd.DataFrame, steps: int = 50) -> Floats:
    """The chances of `test` under a position-based click model fitted by EM.

    Each probability has one click in two views as its prior (Chuklin, Markov and de Rijke 2015).
    """
    pairs = pd.concat([train, test]).groupby(["query", "job_id"]).ngroup().to_numpy()
    pair, position = pairs[: len(train)], train["position"].to_numpy() - 1
    clicked = train["clicked"].to_numpy(bool)
    appeal, seen = np.full(pairs.max() + 1, 0.5), np.full(position.max() + 1, 0.5)
    for _ in range(steps):
        a, e = appeal[pair], seen[position]
        appeals = np.where(clicked, 1, a * (1 - e) / (1 - a * e))
        looks = np.where(clicked, 1, e * (1 - a) / (1 - a * e))
        size = len(appeal)
        appeal = (np.bincount(pair, appeals, size) + 1) / (np.bincount(pair, minlength=size) + 2)
        seen = (np.bincount(position, looks) + 1) / (np.bincount(position) + 2)
    return appeal[pairs[len(train) :]] * seen[test["position"].to_numpy() - 1]
