"""A simulated board's tables as the search model takes them, without a warehouse."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import logit_parts, part_names
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.training.fitting import SearchFit
from clicklens.ctr.search.views import LoggedViews, Views
from clicklens.settings import Settings


@dataclass(frozen=True)
class Models:
    ad: AdModel
    search: SearchModel

    def prepare(self, jobs: Jobs) -> PreparedAds:
        return self.search.prepare(jobs, logit_parts(self.ad, jobs))


def with_extras(postings: pa.Table) -> pa.Table:
    """The salary goes where the warehouse keeps a further column."""
    salaries = postings["salary"].cast(pa.string()).to_pylist()
    cells = [{"salary": one} if one else {} for one in salaries]
    return postings.append_column("extras", pa.array(cells, pa.map_(pa.string(), pa.string())))


def as_views(rows: pa.Table, jobs: Jobs) -> Views:
    ads = pc.index_in(rows["job_id"], jobs.ids.combine_chunks()).to_numpy()
    return Views.of_table(rows, ads, ["device"])


def fit_models(
    postings: pa.Table,
    views: pa.Table,
    settings: Settings,
    curve: PositionCurve | None = None,
) -> Models:
    """As a night's run would, but with no validation."""
    rows = (
        views.group_by(["day", "job_id", "position", "query", "device"], use_threads=False)
        .aggregate([("clicked", "count"), ("clicked", "sum")])
        .rename_columns({"clicked_count": "views", "clicked_sum": "clicks"})
    )
    window = window_of_tables(with_extras(postings), rows, settings.filter)
    ad, shifts = fit_final(window, Penalties({}, sparsity=0.01), 100, settings, has_searches=True)
    scored = ScoredAds(window.jobs, part_names(ad), logit_parts(ad, window.jobs), shifts)
    counts = (rows[name].to_numpy().astype(float) for name in ("views", "clicks"))
    logged, curve = LoggedViews(as_views(rows, window.jobs), *counts), curve or ad.position
    return Models(ad, SearchFit(scored, logged, curve, settings).model())
