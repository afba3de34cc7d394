"""The users' applications that a ranker holds, so that lists can leave those jobs out."""

from datetime import date, timedelta
from hashlib import sha256

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.data.jobs import Jobs
from clicklens.ranking.applicants import Applicants
from clicklens.ranking.near_copies import AdKeys
from clicklens.sql import query
from clicklens.warehouse import Warehouse

REPOST_DAYS = 90
"""For this long after an application, a job that has left the window is known by its text too."""


def read_applications(
    warehouse: Warehouse, last: date, salt: str, after: date = date.min
) -> pa.Table | None:
    """The rows of sql/warehouse/applied_jobs.sql. None if there are none, or none may be kept."""
    if not (warehouse.context.settings.personalisation.enabled and warehouse.has_applications):
        return None
    with warehouse.relations() as connection:
        connection.execute(query("warehouse/md5_64"))
        recent = last - timedelta(REPOST_DAYS)
        values = {"salt": salt, "after_day": after, "last_day": last, "recent_day": recent}
        return (
            connection.sql(query("warehouse/applied_jobs"), params=values).to_arrow_table() or None
        )


def applications_digest(rows: pa.Table) -> str:
    ids = "\n".join(rows["job_id"].to_pylist()).encode()
    return sha256(rows["user"].to_numpy().tobytes() + ids).hexdigest()[:16]


def gather_applicants(
    warehouse: Warehouse, rows: pa.Table, salt: str, jobs: Jobs | None = None
) -> Applicants:
    """`jobs` are those of the window, whose texts need not be read again."""
    gone = rows.filter(pc.invert(pc.is_in(rows["job_id"], jobs.ids))) if jobs else rows
    with warehouse.relations() as connection:
        connection.register("gone", gone)
        found = [Jobs.of(connection.sql(query("warehouse/gone_jobs")).to_arrow_table())]
    if jobs:
        found.append(jobs.take(np.flatnonzero(pc.is_in(jobs.ids, rows["job_id"]))))
    ids = pa.chunked_array([chunk for one in found for chunk in one.ids.chunks], found[0].ids.type)
    keys = AdKeys.concatenate(list(map(AdKeys.of, found)))
    identities = keys.take(pc.index_in(rows["job_id"], ids).to_numpy()).identities
    return Applicants(salt, rows["user"].to_numpy(), identities)
