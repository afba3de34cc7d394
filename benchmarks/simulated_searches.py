"""A simulated board's tables as the search model takes them, without a warehouse."""

import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.search.views import Views


def simulated_jobs(postings: pa.Table) -> Jobs:
    jobs = Jobs.of(postings)
    return Jobs(jobs.attributes.append_column("salary", postings["salary"]), jobs.texts)


def as_views(rows: pa.Table, jobs: Jobs) -> Views:
    ads = pc.index_in(rows["job_id"], jobs.ids.combine_chunks()).to_numpy()
    return Views.of_table(rows, ads, ["device"])
