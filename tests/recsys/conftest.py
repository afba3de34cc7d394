import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import RatingMatrix
from clicklens.recsys.simulator import simulate_ratings
from clicklens.recsys.splits import RatingSplit
from clicklens.settings.loading import load_settings


@pytest.fixture(scope="session")
def recsys_settings():
    """`recsys_settings("hpf.factors=3")` is the recsys section with those changes."""
    return lambda *changes: load_settings(assignments=[f"recsys.{c}" for c in changes]).recsys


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
    def make(users, items, ratings, timestamps=None):
        columns = {
            "user": [str(user) for user in users],
            "item": [str(item) for item in items],
            "rating": np.asarray(ratings, float),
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
