import numpy as np
import pyarrow as pa
import pytest

from clicklens.errors import ClicklensError
from clicklens.recsys.assembly import assemble
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.splits import RatingSplit


def rows(text, value="rating"):
    """`ax5` is user a's rating of 5 for item x."""
    users, items, values = zip(*text.split(), strict=True)
    columns = {"user": users, "item": items, value: list(map(float, values))}
    return pa.table(columns | {"timestamp": pa.nulls(len(users), "int64")})


@pytest.fixture
def split_of(recsys_settings):
    def make(*changes, candidates=None, **files):
        settings = recsys_settings(*changes)
        parts = {SplitPart[name.upper()]: table for name, table in files.items()}
        dataset, notes = assemble(parts, candidates, {}, settings.filter)
        return RatingSplit.draw(dataset, settings.split, seed=0), " ".join(notes)

    return make


def pairs(split, part):
    table = split.dataset.rows(split.parts == part)
    return " ".join(row["user"] + row["item"] for row in table.to_pylist())


def test_a_given_split_is_kept_and_no_training_pair_is_tested(split_of):
    split, notes = split_of(train=rows("ax5 ay4 bx3"), validation=rows("ay4"), test=rows("az2 bx1"))
    assert [pairs(split, part) for part in SplitPart] == ["ax bx", "ay", "az"]
    assert "1 test pairs are also training pairs" in notes


@pytest.mark.parametrize(("test_time", "is_latest"), [(1000, True), (50, False)])
def test_validation_is_drawn_from_training_as_the_test_was(split_of, test_time, is_latest):
    def timed(items, times):
        columns = {"user": ["a"] * len(items), "item": list(map(str, items))}
        return pa.table(columns | {"count": np.ones(len(items)), "timestamp": times})

    split, _ = split_of(train=timed(range(100), np.arange(100)), test=timed([100], [test_time]))
    held_out = split.validation.held_out.items.tolist()
    assert len(held_out) == 10 and (held_out == list(range(90, 100))) == is_latest
    assert split.test.held_out.items.tolist() == [100]


def test_candidates_may_be_new_items_but_not_rated_ones(split_of):
    listed = rows("aq0 ax0 ay0 cq0")
    split, notes = split_of(train=rows("ax5 bz1"), test=rows("ay2"), candidates=listed)
    assert split.dataset.items["item"].take(split.listed.items).to_pylist() == ["q"]
    assert "3 candidates add nothing" in notes


def test_a_threshold_makes_interactions_of_the_high_ratings(split_of):
    split, _ = split_of("filter.min_rating=4", train=rows("ax5 ay3 bx4"), test=rows("az4 bz1"))
    assert split.dataset.ratings["count"].to_pylist() == [1, 1, 1]
    assert pairs(split, SplitPart.TEST) == "az"


def test_a_test_file_without_ratings_makes_all_implicit(split_of):
    split, notes = split_of(train=rows("ax5 ay3"), test=rows("az1", "count"))
    assert split.known.is_implicit and "one interaction" in notes


def test_the_core_drops_what_earlier_drops_have_left_too_small(recsys_settings):
    limits = recsys_settings("filter.min_per_user=2", "filter.min_per_item=2").filter
    chain = rows("ax1 ay1 bx1 by1 cy1 cz1 dz1 dw1")
    dataset, _ = assemble({SplitPart.TRAIN: chain}, None, {}, limits)
    assert (dataset.users["user"].to_pylist(), len(dataset.ratings)) == (["a", "b"], 4)


@pytest.mark.parametrize(
    ("changes", "files", "message"),
    [
        ((), {"test": "ax5"}, "Every test pair"),
        ((), {"test": "Ax5"}, "spell their ids alike"),
        ((), {"test": "ay5", "candidates": "Az0"}, "No candidate"),
        (("filter.min_rating=6",), {}, "No rating reaches"),
        (("filter.min_per_item=2",), {}, "No ratings are left"),
    ],
)
def test_faults_are_named(split_of, changes, files, message):
    with pytest.raises(ClicklensError, match=message):
        split_of(*changes, train=rows("ax5"), **{name: rows(text) for name, text in files.items()})
