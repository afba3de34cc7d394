import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.forward import OURS, NextClicks
from clicklens.recsys.splits import RatingSplit


def test_lists_are_judged_by_later_clicks_on_open_jobs(dataset_of, scorer_of):
    """Ann later clicks b, the new n, and x, which has closed. Bob later clicks a."""
    users = ["ann"] * 4 + ["bob"] * 4
    data = dataset_of(users, "abnxabcx", np.ones(8), value="count")
    split = RatingSplit(data, np.array([0, 2, 2, 2, 2, 0, 0, 0]))
    clicks = NextClicks.of(split, pa.chunked_array([[*"abcnz"]]), length=2, seed=0)
    theirs = clicks.lists_of(scorer_of([[9, 1, 2, 8, 7]] * 2))
    assert theirs["item"].to_pylist() == [*"cba"]

    ours = pa.table({"user": ["ann", "ann", "bob"], "rank": [1, 2, 1], "item": [*"nzz"]})
    figures = {
        (one.model, one.group): (one.ndcg, one.recall, one.users)
        for one in clicks.figures({OURS: ours, "theirs": theirs})
    }
    second = 1 / np.log2(3)
    assert figures[OURS, "all"] == pytest.approx((1 / (1 + second) / 2, 0.25, 2))
    assert figures["theirs", "all"] == pytest.approx(((second / (1 + second) + 1) / 2, 0.75, 2))
    assert figures["theirs", "little history"] == pytest.approx((second / (1 + second), 0.5, 1))
    assert (figures[OURS, "new jobs"], figures["theirs", "new jobs"]) == ((1, 1, 1), (0, 0, 1))
