import numpy as np
import pytest

from clicklens.errors import ClicklensError
from clicklens.recsys.splits import RatingSplit


@pytest.mark.parametrize(
    ("ratings", "stars", "counts"),
    [
        ([1, 3, 5], [1, 3, 5], [1, 3, 5]),
        ([0.5, 3, 5], [0.5, 3, 5], [1, 6, 10]),
        ([0, 7, 10], [0, 7, 10], [0, 7, 10]),
        ([-10, 0, 10], [1, 3, 5], [1, 3, 5]),
        ([20, 30, 100], [1, 1.5, 5], [2, 3, 10]),
        ([0, 0, 0], [1, 1, 1], [1, 1, 1]),
    ],
)
def test_any_scale_becomes_stars_and_counts(dataset_of, ratings, stars, counts):
    data = dataset_of("aaa", "xyz", ratings)
    assert data.matrix.stars.tolist() == stars
    assert data.matrix.counts.by_item.values.tolist() == counts
    assert bool(data.scale.notes) == (ratings != stars)


def test_ids_stay_as_typed(dataset_of):
    data = dataset_of(["007", "7", "10"], "xxx", [1, 2, 3])
    assert [data.user_number(user) for user in ("7", "10", "007")] == [0, 1, 2]
    with pytest.raises(ClicklensError, match=r"no user '07'.*7, 10, 007"):
        data.user_number("07")


def test_counts_are_damped_and_a_held_out_one_is_a_plain_hit(dataset_of):
    data = dataset_of("aaa", "xyz", [1, 7, 1023], value="count")
    assert (data.matrix.stars.tolist(), data.scale.notes) == ([1, 3, 10], [])
    assert RatingSplit(data, np.array([0, 2, 2])).test.held_out.stars.tolist() == [1, 1]
