from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import RatingMatrix
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import UnsuitableDataError
from clicklens.recsys.scorer import Scorer
from clicklens.recsys.simulator import simulate_ratings
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.training import Plan, train
from clicklens.settings.loading import load_settings


@pytest.fixture(scope="session")
def recsys_settings():
    """`recsys_settings("hpf.factors=3")` is the recsys section with those changes, untuned."""

    def make(*changes):
        assignments = [f"recsys.{change}" for change in ("tuning.trials=1", *changes)]
        return load_settings(assignments=assignments).recsys

    return make


@pytest.fixture(scope="session")
def fit_model(recsys_settings):
    """The model and its record, after those of the models that it builds on."""

    def fit(name, split, *changes):
        settings, parts = recsys_settings(*changes), {}
        for other in MODELS[name].builds_on:
            with suppress(UnsuitableDataError):
                parts[other] = fit(other, split, *changes)[1]
        return train(Plan.of(name, settings, parts), split, seed=0)

    return fit


class GivenScores(Scorer):
    def __init__(self, table):
        self.table = np.array(table, float)

    def scores(self, users):
        return self.table[users]


@pytest.fixture(scope="session")
def scorer_of():
    return GivenScores


@pytest.fixture(scope="session")
def matrix_of():
    """The ratings in a dense table, where NaN is unrated."""

    def make(table, top=5.0):
        table = np.asarray(table, float)
        users, items = (axis.astype(np.int32) for axis in np.nonzero(~np.isnan(table)))
        return RatingMatrix(users, items, table[users, items], table.shape, top)

    return make


@pytest.fixture(scope="session")
def dataset_of():
    def make(users, items, ratings, timestamps=None, value="rating"):
        columns = {
            "user": [str(user) for user in users],
            "item": [str(item) for item in items],
            value: np.asarray(ratings, float),
            "timestamp": pa.array(
                [None] * len(users) if timestamps is None else timestamps, "int64"
            ),
        }
        return Dataset.from_rows(pa.table(columns), {})

    return make


@pytest.fixture(scope="session")
def dataset(dataset_of):
    table, _ = simulate_ratings(users=300, items=240, ratings=12_000, seed=0)
    return dataset_of(*(column.to_numpy() for column in table.columns))


@pytest.fixture(scope="session")
def split(dataset, recsys_settings):
    return RatingSplit.draw(dataset, recsys_settings().split, seed=0)
