"""A day's logged views, with their jobs, to judge a model that has not seen them."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.validation import chances_of
from clicklens.ctr.search.views import LoggedViews, Views
from clicklens.sql import query

MOST_JOBS, MOST_ROWS = 25_000, 500_000


@dataclass(frozen=True)
class ShownAds:
    """Rows of one day's logs, where row i shows the job `ad[i]` of `jobs`."""

    rows: pa.Table
    jobs: Jobs
    ad: Ints

    @classmethod
    def of(cls, rows: pa.Table, window: DuckDBPyConnection, cache: Path | None) -> "ShownAds":
        window.register("listed_rows", rows.select(["job_id"]))
        jobs = Jobs.of(window.sql(query("ctr/listed_jobs")).to_arrow_table(), cache)
        return cls(rows, jobs, pc.index_in(rows["job_id"], jobs.ids.combine_chunks()).to_numpy())

    @property
    def day(self) -> date:
        day: date = self.rows["day"][0].as_py()
        return day

    def logged(self) -> LoggedViews:
        """For rows with `views` and `clicks`."""
        views, clicks = (self.rows[name].to_numpy() for name in ("views", "clicks"))
        return LoggedViews(Views.of_table(self.rows, self.ad, []), views, clicks)

    def seen(self, curve: PositionCurve) -> Floats:
        """Each row's chance of being seen. It is 1 where the position was not logged."""
        return curve.chance_seen(self.rows["position"].fill_null(0).to_numpy())

    def chances(self, ad_model: AdModel, search: SearchModel | None = None) -> Floats:
        """Each row's chance of a click at the position where it stood."""
        if search:
            views = Views.of_table(self.rows, self.ad, search.context_columns)
            return chances_of(search, ad_model, self.jobs, views)[0]
        return ad_model.predict(self.jobs)[self.ad] * self.seen(ad_model.position)

    def chances_if_seen(self, ad_model: AdModel, search: SearchModel) -> Floats:
        views = Views.of_table(self.rows.drop_columns("position"), self.ad, search.context_columns)
        return chances_of(search, ad_model, self.jobs, views)[0]


def sample_views(window: DuckDBPyConnection) -> pa.Table:
    limits = {"most_jobs": MOST_JOBS, "most_rows": MOST_ROWS}
    return window.sql(query("ctr/sampled_exposures"), params=limits).to_arrow_table()
