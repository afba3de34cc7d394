"""The Python that the manual shows, used as it is shown. Programs depend on these names."""

import inspect
from dataclasses import dataclass
from importlib import import_module
from typing import Self

import numpy as np
import pytest

# A saved deployment names its flow by module path, and its runs pass these parameters by name.
FLOWS = {
    "daily": "day no_promote logs preset settings",
    "backfill": "start end every last_only no_promote logs preset settings",
    "recsys": "ratings models scores export_split top settings",
    "pca": "file components method center settings",
}


@pytest.mark.parametrize("name", FLOWS)
def test_a_flow_keeps_its_path_and_its_parameters(name):
    flow = getattr(import_module(f"clicklens.flows.{name}"), name)
    parameters = inspect.signature(flow.fn).parameters
    required = {key for key, one in parameters.items() if one.default is one.empty}
    assert flow.name == name
    assert required <= set(FLOWS[name].split()) <= set(parameters)


def test_the_daily_flow_deploys_to_a_work_pool():
    from clicklens.flows.daily import daily  # isort: skip
    from prefect.deployments.runner import RunnerDeployment
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    deployment = RunnerDeployment.from_flow(
        daily,
        name="board",
        entrypoint_type=EntrypointType.MODULE_PATH,
        work_pool_name="boards",
        job_variables={"env": {"CLICKLENS_WORKSPACE": "/srv/board"}},
        schedule=Cron("0 3 * * *", timezone="Europe/Berlin"),
    )
    assert deployment.entrypoint == "clicklens.flows.daily.daily"


def test_fit_logistic():
    from clicklens.optim import fit_logistic

    X, views, clicks = np.array([[0.0], [1.0]]), np.array([1e4, 1e4]), np.array([1e3, 3e3])
    result = fit_logistic(X, clicks / views, weights=views, l1=2.0, l2=0.1, tol=3e-5)
    logits = X @ result.coef + result.intercept
    assert 1 / (1 + np.exp(-logits)) == pytest.approx([0.1, 0.3], abs=1e-3)
    assert result.reason == "converged"
    assert result.objective > 0 and 0 < result.iterations <= result.evaluations


def test_fit_pca():
    from clicklens.pca import fit_pca

    random = np.random.default_rng(0)
    X = 5 + random.normal(size=(40, 3)) @ random.normal(size=(3, 6))
    fit = fit_pca(X, 3, method="gd", center=True)
    assert fit.mean + fit.scores @ fit.components == pytest.approx(X, abs=0.05)


def test_the_simulator():
    from clicklens.ctr.simulator import Scenario, simulate, unseen_jobs

    scenario = Scenario(days=1, jobs=500, mean_views=8, mean_ctr=0.023, positions=False)
    board, new_ads = simulate(scenario), unseen_jobs(scenario, 50)
    assert np.mean(board.jobs["ctr"]) == pytest.approx(0.023, rel=0.3)
    assert set(board.exposures["job_id"].to_pylist()) <= set(board.jobs["job_id"].to_pylist())
    assert len(new_ads["ctr"]) == 50


def test_a_recommender_of_ones_own():
    from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
    from clicklens.recsys.models.base import Fit, Recommender, Training

    @dataclass(frozen=True)
    class Acclaim(Recommender):
        summary = "Each item's mean rating, shrunk to the overall mean"
        family = "control"
        goal = "rmse"

        means: Floats

        @classmethod
        def fit(cls, training: Training, settings: None) -> Fit[Self]:
            ratings = training.ratings
            sums = np.bincount(ratings.items, ratings.stars, ratings.shape[1])
            return Fit(cls((sums + 5 * ratings.stars.mean()) / (ratings.per_item + 5)))

        def scores(self, users: Integers) -> Floats:
            return np.tile(self.means, (len(users), 1))

    cells = np.array([0, 1, 1]), np.array([0, 0, 1]), np.array([5.0, 3.0, 1.0])
    ratings = RatingMatrix(*cells, shape=(2, 2), top=5.0)
    model = Acclaim.fit(Training(ratings), None).model
    assert model.scores(np.array([1])) == pytest.approx(np.array([[23 / 7, 16 / 6]]))
