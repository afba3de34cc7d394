from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.models import MODELS
from clicklens.recsys.splits import RatingSplit, SplitPart
from clicklens.recsys.training import Plan, train


@pytest.mark.parametrize("name", [name for name, kind in MODELS.items() if kind.search])
def test_every_model_gets_the_same_number_of_valid_trials(recsys_settings, name):
    plan = Plan.of(name, recsys_settings("tuning.trials=5"))
    candidates = plan.candidates(seed=0)
    assert candidates[0] == plan.own
    assert len({type(c).model_validate(c.model_dump()) for c in candidates}) == 5


@pytest.mark.parametrize(
    ("name", "bad", "best"), [("ccd", "penalty=5", min), ("pca", "factors=1", max)]
)
def test_tuning_keeps_the_best_trial(split, recsys_settings, name, bad, best):
    _, record = train(Plan.of(name, recsys_settings("tuning.trials=3", f"{name}.{bad}")), split, 0)
    winner = best(record.trials, key=lambda trial: trial.value)
    assert record.settings == winner.settings != record.trials[0].settings


@pytest.mark.parametrize("name", ["hpf", "ccd", "hybrid"])
def test_the_test_ratings_change_nothing_but_the_validation_ratings_do(
    split, recsys_settings, name
):
    def scores_with_flipped(part):
        ratings = split.dataset.ratings
        stars = ratings["rating"].to_numpy()
        flipped = pa.array(np.where(split.parts == part, 6 - stars, stars))
        data = replace(split.dataset, ratings=ratings.set_column(2, "rating", flipped))
        plan = Plan.of(name, recsys_settings("tuning.trials=2"))
        return train(plan, RatingSplit(data, split.parts), 0)[0].scores(np.arange(20))

    untouched = scores_with_flipped(-1)
    assert np.array_equal(scores_with_flipped(SplitPart.TEST), untouched)
    assert not np.allclose(scores_with_flipped(SplitPart.VALIDATION), untouched)


def test_a_plan_holds_only_the_settings_that_matter(recsys_settings):
    changed = recsys_settings("hpf.factors=7")
    differs = [
        n
        for n in MODELS
        if Plan.of(n, changed).describe() != Plan.of(n, recsys_settings()).describe()
    ]
    assert differs == ["hpf", "hybrid"]
