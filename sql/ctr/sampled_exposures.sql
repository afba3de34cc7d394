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
),

applied as (
    select day, job_id, position, query, context, sum(applications) as applications
    from application_exposures
    group by all
)

select
    shown.day,
    shown.job_id,
    shown.position,
    shown.query,
    shown.context,
    views::double as views,
    clicks::double as clicks,
    least(coalesce(applications, 0), clicks)::double as applications
from context_exposures as shown
semi join sampled_jobs using (job_id)
left join applied
    on applied.day = shown.day and applied.job_id = shown.job_id
    and applied.position is not distinct from shown.position
    and applied.query is not distinct from shown.query
    and applied.context is not distinct from shown.context
order by all
