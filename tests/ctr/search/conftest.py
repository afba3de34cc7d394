from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.training.fitting import fit_search_model
from clicklens.ctr.search.views import LoggedViews, Views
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
        jobs = Jobs.of(table)
        return Jobs(jobs.attributes.append_column("salary", table["salary"]), jobs.texts)

    def views_of(self, rows):
        ad = pc.index_in(rows["job_id"], self.table["job_id"].combine_chunks()).to_numpy()
        return Views.of_table(rows, ad, ["device"])

    def fit(self, rows, curve=None):
        clicks = rows["clicked"].to_numpy().astype(float)
        logged = LoggedViews(self.views_of(rows), np.ones(len(rows)), clicks)
        curve = curve or PositionCurve(self.scenario.position_curve, "logs")
        settings = load_settings(assignments=["features.numbers=[salary]"])
        return fit_search_model(self.jobs_of(self.table), logged, curve, settings)


@pytest.fixture(scope="session")
def searches():
    scenario = PageScenario(days=9, jobs=400, mean_views=25)
    board = simulate_pages(scenario)
    is_later = board.views["day"].to_numpy() >= np.datetime64(scenario.dates[-3])
    return Searches(
        scenario, board.jobs, board.views.filter(~is_later), board.views.filter(is_later)
    )


@pytest.fixture(scope="session")
def search_model(searches):
    return searches.fit(searches.earlier)


@pytest.fixture(scope="session")
def prepared_ads(searches, search_model):
    return search_model.prepare(searches.jobs_of(searches.table))
