from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.simulated_searches import as_views, fit_models, with_extras
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.simulator import PageScenario, simulate_pages
from clicklens.settings.loading import load_settings


@dataclass
class Searches:
    """A simulated board with pages, and its last three days apart."""

    scenario: PageScenario
    table: pa.Table
    earlier: pa.Table
    later: pa.Table

    def jobs_of(self, table):
        return Jobs.of(with_extras(table))

    def views_of(self, rows):
        return as_views(rows, self.jobs_of(self.table))

    def fit(self, rows, curve=None):
        curve = curve or PositionCurve(self.scenario.position_curve, "logs")
        return fit_models(self.table, rows, load_settings(), curve)


@pytest.fixture(scope="session")
def searches():
    scenario = PageScenario(days=9, jobs=400, mean_views=25)
    board = simulate_pages(scenario)
    is_later = board.views["day"].to_numpy() >= np.datetime64(scenario.dates[-3])
    return Searches(
        scenario, board.jobs, board.views.filter(~is_later), board.views.filter(is_later)
    )


@pytest.fixture(scope="session")
def models(searches):
    return searches.fit(searches.earlier)


@pytest.fixture(scope="session")
def search_model(models):
    return models.search


@pytest.fixture(scope="session")
def prepared_ads(searches, models):
    return models.prepare(searches.jobs_of(searches.table))
