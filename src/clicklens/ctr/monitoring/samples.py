"""A day's logged views, with their jobs, to judge a model that has not seen them."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.arrays import Floats, Ints, Mask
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
        jobs = listed_jobs(rows, window, cache)
        return cls(rows, jobs, pc.index_in(rows["job_id"], jobs.ids.combine_chunks()).to_numpy())

    @property
    def day(self) -> date:
        day: date = self.rows["day"][0].as_py()
        return day

    def logged(self) -> LoggedViews:
        """For rows with `views` and `clicks`."""
        views, clicks = (self.rows[name].to_numpy() for name in ("views", "clicks"))
        return LoggedViews(Views.of_table(self.rows, self.ad, []), views, clicks)

    @property
    def is_clicked(self) -> Mask:
        is_clicked: Mask = self.rows["clicks"].to_numpy() > 0
        return is_clicked

    def of_clicks(self) -> "ShownAds":
        """The clicked rows, with their clicks as `views` and their applications as `clicks`."""
        rows = self.rows.filter(self.is_clicked).select(["day", "clicks", "applications"])
        rows = rows.rename_columns(["day", "views", "clicks"])
        return ShownAds(rows, self.jobs, self.ad[self.is_clicked])

    def seen(self, curve: PositionCurve) -> Floats:
        """Each row's chance of being seen. It is 1 where the position was not logged."""
        return curve.chance_seen(self.rows["position"].fill_null(0).to_numpy())

    def chances(self, ad_model: AdModel, search: SearchModel | None = None) -> Floats:
        """Factors x rows: a click where the ad stood, and then any application after a click."""
        if search:
            views = Views.of_table(self.rows, self.ad, search.context_columns)
            return chances_of(search, ad_model, self.jobs, views)
        return np.atleast_2d(ad_model.predict(self.jobs)[self.ad] * self.seen(ad_model.position))


def listed_jobs(rows: pa.Table, window: DuckDBPyConnection, cache: Path | None) -> Jobs:
    """The jobs that the rows name, in id order."""
    window.register("listed_rows", rows.select(["job_id"]))
    return Jobs.of(window.sql(query("ctr/listed_jobs")).to_arrow_table(), cache)


def sample_views(window: DuckDBPyConnection) -> pa.Table:
    limits = {"most_jobs": MOST_JOBS, "most_rows": MOST_ROWS}
    return window.sql(query("ctr/sampled_exposures"), params=limits).to_arrow_table()
