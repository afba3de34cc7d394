"""A window from tables in memory, for the benchmarks and the tests, which need no warehouse."""

import duckdb
import numpy as np
import pyarrow as pa

from clicklens.ctr.data.aggregates import apply_filter, assemble, gather_record
from clicklens.ctr.data.jobs import Texts
from clicklens.ctr.data.window import Window
from clicklens.settings.ctr import FilterSettings

_OPTIONAL = {
    **dict.fromkeys(["industry", "state", "employer"], pa.string()),
    "posted_at": pa.date32(),
    "bid": pa.float64(),
    "extras": pa.map_(pa.string(), pa.string()),
}
_RELATIONS = """
create view context_exposures as select *, '' as context from exposures;
create view window_versions as
select jobs.*, coalesce(views, 0)::bigint as views, coalesce(clicks, 0)::bigint as clicks
from jobs
left join (
    select job_id, sum(views) as views, sum(clicks) as clicks from exposures group by job_id
) using (job_id)
"""


def window_of_tables(jobs: pa.Table, exposures: pa.Table, rules: FilterSettings) -> Window:
    columns = {name: pa.nulls(len(jobs), type_) for name, type_ in _OPTIONAL.items()}
    columns["is_active"] = np.ones(len(jobs), bool)
    columns |= {name: jobs[name] for name in jobs.column_names if jobs[name].type != pa.null()}
    with duckdb.connect() as connection:
        connection.register("jobs", pa.table(columns | {"text_id": np.arange(len(jobs))}))
        connection.register("exposures", exposures)
        connection.execute(_RELATIONS)
        filtered = apply_filter(connection, rules)
        texts = Texts.of(jobs).take(filtered["text_id"].to_numpy())
        return assemble(filtered, texts, gather_record(connection, filtered))
