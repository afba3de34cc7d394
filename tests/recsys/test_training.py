from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.formulas import figure
from clicklens.recsys.grid import Axis, HillClimb
from clicklens.recsys.holdout import SplitPart
from clicklens.recsys.metrics import NDCG_AT_10, RMSE
from clicklens.recsys.models import MODELS
from clicklens.recsys.splits import RatingSplit
from clicklens.recsys.training import Plan, refit

BY_BUDGET = "tuning.trials=null"


def climbed(peak):
    climb = HillClimb({"x": Axis(range(1, 10), 5), "y": Axis(range(1, 10), 5)})
    while points := climb.neighbours():
        x, y = climb.settings(points[0]).values()
        climb.record(points[0], -np.hypot(x - peak[0], y - peak[1]))
    return climb


@pytest.mark.parametrize(
    ("peak", "best", "edges"),
    [((2, 7), [2, 7], []), ((5, 5), [5, 5], []), ((3, 20), [3, 9], ["y"])],
)
def test_a_climb_ends_on_the_peak_or_names_the_edge(peak, best, edges):
    climb = climbed(peak)
    assert (list(climb.settings(climb.best).values()), climb.edges()) == (best, edges)


@pytest.mark.parametrize("name", MODELS)
def test_a_grid_holds_valid_values_for_the_settings_left_open(split, recsys_settings, name):
    own, grid = getattr(recsys_settings(), name, None), MODELS[name].grid(split.train)
    for setting, ladder in grid.items():
        assert getattr(own, setting) is None and list(ladder.values) == sorted(set(ladder.values))
        for value in ladder.values:
            type(own).model_validate(own.model_dump() | {setting: value})


@pytest.mark.parametrize(("name", "sign"), [("ccd", -1), ("pca", 1), ("itemknn", 1)])
def test_tuning_is_the_default_and_keeps_the_best_trial(split, fit_model, name, sign):
    _, record = fit_model(name, split, BY_BUDGET)
    (kept,) = (trial.value for trial in record.trials if trial.settings == record.settings)
    best = max(sign * trial.value for trial in record.trials)
    assert record.tuning.state == "tuned" and len(record.trials) > 2
    assert sign * kept == pytest.approx(best, rel=0.001)


def test_the_budget_is_kept_and_what_it_leaves_undone_is_said(split, fit_model):
    whole = fit_model("ials", split, BY_BUDGET)[1].tuning
    short, none = (
        fit_model("ials", split, BY_BUDGET, f"tuning.budget={budget}")[1].tuning
        for budget in (whole.work_seconds / 2, 0)
    )
    assert (whole.state, short.state, none.state) == ("tuned", "cut short", "not tuned")
    assert 0 == none.work_seconds < short.work_seconds <= whole.work_seconds / 2


@pytest.mark.parametrize("trials", [1, 3])
def test_tuned_or_not_a_model_has_validation_figures_from_the_training_ratings_alone(
    split, fit_model, trials
):
    _, record = fit_model("ease", split, f"tuning.trials={trials}")
    model = refit("ease", {"ease": record.settings}, split.train, seed=0)
    expected = [figure(model, split.validation, metric) for metric in (NDCG_AT_10, RMSE)]
    assert [record.tuning.ranking, record.tuning.rmse] == pytest.approx(expected)


def test_a_number_of_trials_is_taken_exactly_and_a_set_value_stays(split, fit_model):
    _, record = fit_model("ccd", split, "tuning.trials=9", "ccd.factors=3", "tuning.budget=0")
    assert {trial.settings["factors"] for trial in record.trials} == {3}
    assert len({trial.settings["penalty"] for trial in record.trials}) == 9
    assert fit_model("pca", split, BY_BUDGET, "pca.factors=3")[1].tuning.state == "fixed"


@pytest.mark.parametrize("name", ["hpf", "ccd", "hybrid"])
def test_the_test_ratings_change_nothing_but_the_validation_ratings_do(split, fit_model, name):
    def scores_with_flipped(part):
        ratings = split.dataset.ratings
        stars = ratings["rating"].to_numpy()
        flipped = pa.array(np.where(split.parts == part, 6 - stars, stars))
        data = replace(split.dataset, ratings=ratings.set_column(2, "rating", flipped))
        model, _ = fit_model(
            name, RatingSplit(data, split.parts), "tuning.trials=2", "hybrid.sweeps=10"
        )
        return model.scores(np.arange(20))

    untouched = scores_with_flipped(-1)
    assert np.array_equal(scores_with_flipped(SplitPart.TEST), untouched)
    assert not np.allclose(scores_with_flipped(SplitPart.VALIDATION), untouched)


def test_a_plan_holds_only_the_settings_that_matter(recsys_settings):
    before, after = recsys_settings(), recsys_settings("hpf.factors=7", "cutoffs=[3]")
    assert [n for n in MODELS if Plan.of(n, before).describe() != Plan.of(n, after).describe()] == [
        "hpf"
    ]
