import numpy as np
import pytest

from clicklens.errors import ClicklensError, UsageError
from clicklens.recsys.splits import RatingSplit, SplitPart


@pytest.fixture
def draw(recsys_settings):
    return lambda data, method, seed=0: RatingSplit.draw(
        data, recsys_settings(f"split.method={method}").split, seed
    )


@pytest.mark.parametrize("method", ["random", "user", "time"])
def test_parts_have_their_shares_and_do_not_overlap(dataset, draw, method):
    split = draw(dataset, method)
    assert np.bincount(split.parts) / 12_000 == pytest.approx([0.7, 0.1, 0.2], abs=0.003)
    assert split.known.csr.multiply(split.test.csr).nnz == 0
    assert split.train.csr.multiply(split.validation.csr).nnz == 0
    assert (split.known.csr + split.test.csr != dataset.matrix.csr).nnz == 0


def test_each_user_gives_the_same_share_and_keeps_a_rating(dataset_of, draw):
    users = [0] + [1] * 10 + [2] * 50
    split = draw(dataset_of(users, range(61), np.ones(61)), "user")
    assert split.test.per_user.tolist() == [0, 2, 10]
    assert split.train.per_user.tolist() == [1, 7, 35]


def test_a_time_cut_never_learns_from_the_future_nor_parts_an_instant(dataset_of, draw):
    times = np.random.default_rng(0).integers(30, size=500)
    data = dataset_of(np.arange(500) % 7, range(500), np.ones(500), times)
    parts, times = draw(data, "time").parts, data.ratings["timestamp"].to_numpy()
    train, validation, test = (times[parts == part] for part in SplitPart)
    assert train.max() < validation.min() <= validation.max() < test.min()


def test_a_split_depends_on_the_seed_and_not_on_the_order_of_the_file(dataset, dataset_of, draw):
    rows = dataset.rows(np.ones(12_000, bool))[::-1]
    backwards = dataset_of(*(column.to_numpy() for column in rows.columns))
    tested = [
        data.rows(draw(data, "random", seed).parts == SplitPart.TEST)
        for data, seed in ((dataset, 0), (backwards, 0), (dataset, 1))
    ]
    assert tested[0] == tested[1] != tested[2]


def test_cold_users_and_items_are_counted(dataset_of, draw):
    data = dataset_of("aaaabbbbac", "1234123456", np.ones(10), range(10))
    counts = draw(data, "time").summary("time")
    assert (counts.tested_users, counts.cold_users, counts.cold_items) == (2, 1, 2)


def test_a_split_that_cannot_be_made_says_why(dataset_of, draw, recsys_settings):
    with pytest.raises(ClicklensError, match="needs a timestamp"):
        draw(dataset_of("aabb", "1212", [1, 2, 3, 4]), "time")
    with pytest.raises(ClicklensError, match="no user with both"):
        draw(dataset_of("abcdef", "111111", np.ones(6)), "random")
    with pytest.raises(UsageError, match="less than 1"):
        recsys_settings("split.test=0.9")
