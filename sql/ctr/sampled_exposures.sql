-- One row per day, job, position, query and context, for a sample of whole jobs: at most
-- $most_jobs, with about $most_rows rows.
with sampled_jobs as (
    select job_id
    from context_exposures
    group by job_id
    window by_lot as (order by md5(job_id))
    qualify
        row_number() over by_lot <= $most_jobs
        and sum(count(*)) over by_lot - count(*) < $most_rows
)

select
    day,
    job_id,
    position,
    query,
    context,
    views::double as views,
    clicks::double as clicks
from context_exposures
semi join sampled_jobs using (job_id)
order by all
