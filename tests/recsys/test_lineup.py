import pytest

from clicklens.errors import ClicklensError
from clicklens.recsys.lineup import Lineup
from clicklens.recsys.models import MODELS


def test_names_are_forgiving_and_scores_may_stand_alone():
    assert Lineup.parse([" HPF", "ccd", "hpf", ""], [], 1).models == ["hpf", "ccd"]
    assert Lineup.parse(None, [], 1).models == list(MODELS)
    assert list(Lineup.parse([""], [f"mine={__file__}"], 1).score_files) == ["mine"]


@pytest.mark.parametrize(
    ("models", "scores", "repeats", "message"),
    [
        (["svd"], [], 1, "no model 'svd'.*hpf, bnpf"),
        ([""], [], 1, "at least one"),
        (None, ["scores.csv"], 1, "NAME=FILE"),
        (None, [f"hpf={__file__}"], 1, "taken"),
        (None, [f"a={__file__}"] * 2, 1, "taken"),
        (None, ["a=absent.csv"], 1, "not a file"),
        (None, [f"a={__file__}"], 2, "one split"),
    ],
)
def test_faults_are_named(models, scores, repeats, message):
    with pytest.raises(ClicklensError, match=message):
        Lineup.parse(models, scores, repeats)
