import pytest

from clicklens.errors import ClicklensError
from clicklens.recsys.model_list import ModelList, RatingFiles
from clicklens.recsys.models import MODELS


def test_names_are_forgiving_and_scores_may_stand_alone():
    assert ModelList.parse([" HPF", "ccd", "hpf", ""], [], 1).models == ["hpf", "ccd"]
    assert ModelList.parse(None, [], 1).models == list(MODELS)
    assert list(ModelList.parse([""], [f"mine={__file__}"], 1).score_files) == ["mine"]


@pytest.mark.parametrize(
    ("models", "scores", "repeats", "message"),
    [
        (["svd"], [], 1, "no model 'svd'.*hpf, bnpf"),
        (["no_such_module:Model"], [], 1, "No module named"),
        (["pathlib:Path"], [], 1, r"fit\(ratings\) and scores"),
        (["my/model.py:Model"], [], 1, "module:Class"),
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
        ModelList.parse(models, scores, repeats)


def test_a_model_comes_after_those_that_it_builds_on():
    stages = ModelList.parse(["hybrid", "ccd"], [], 1).stages
    assert stages == (["ccd", "ease", "ials", "hpf"], ["hybrid"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((0, 0, 0, 0, False), "or --clicks"),
        ((1, 0, 0, 0, True), "takes no file"),
        ((1, 0, 1, 0, False), "--test too"),
    ],
)
def test_files_that_do_not_go_together_are_refused(tmp_path, given, message):
    with pytest.raises(ClicklensError, match=message):
        RatingFiles.parse(*(tmp_path if is_given else None for is_given in given[:4]), given[4])
