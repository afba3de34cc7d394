import numpy as np
import pytest

from clicklens.errors import ClicklensError, UsageError
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.splits import RatingSplit


@pytest.fixture
def draw(recsys_settings):
    return lambda data, method, seed=0: RatingSplit.draw(
        data, recsys_settings(f"split.method={method}").split, seed
    )


@pytest.mark.parametrize("method", ["random", "user", "time"])
def test_parts_have_their_shares_and_do_not_overlap(dataset, draw, method):
    split = draw(dataset, method)
    assert np.bincount(split.parts) / 12_000 == pytest.approx([0.7, 0.1, 0.2], abs=0.003)
    assert split.known.csr.multiply(split.test.held_out.csr).nnz == 0
    assert split.train.csr.multiply(split.validation.held_out.csr).nnz == 0
    assert (split.known.csr + split.test.held_out.csr != dataset.matrix.csr).nnz == 0


def test_each_user_gives_the_same_share_and_keeps_a_rating(dataset_of, draw):
    users = [0] + [1] * 10 + [2] * 50
    split = draw(dataset_of(users, range(61), np.ones(61)), "user")
    assert split.test.held_out.per_user.tolist() == [0, 2, 10]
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


def test_leave_last_out(dataset_of, draw):
    data = dataset_of("aaaabbc", "1234121", np.ones(7), [30, 40, 10, 20, 2, 1, 5])
    assert draw(data, "last").parts.tolist() == [1, 2, 0, 0, 2, 0, 0]


def test_negatives_are_distinct_unrated_and_evenly_drawn(dataset, recsys_settings):
    listed = RatingSplit.draw(dataset, recsys_settings("split.negatives=50").split, 0).listed
    unrated = dataset.matrix.csr.toarray() == 0
    assert listed.per_user.tolist() == np.minimum(50, unrated.sum(axis=1)).tolist()
    assert unrated[listed.users, listed.items].all()
    expected = (listed.per_user / unrated.sum(axis=1)) @ unrated
    assert np.abs((listed.per_item - expected) / np.sqrt(expected + 1)).max() < 4
