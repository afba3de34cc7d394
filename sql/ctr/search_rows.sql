-- One row per day, job, position, query and context since `oldest_day`, by job and query.
-- `applications` is null for the days before the first application was logged.
with applied as (
    select day, job_id, position, query, context, sum(applications) as applications
    from application_exposures
    group by all
)

select
    job, shown.day, shown.position, shown.query, shown.context, views,
    least(clicks, views) as clicks,
    if(shown.day >= getvariable('first_applied'), least(coalesce(applications, 0), clicks, views), null)::double as applications
from context_exposures as shown
inner join numbered_jobs using (job_id)
left join applied
    on applied.day = shown.day and applied.job_id = shown.job_id
    and applied.position is not distinct from shown.position
    and applied.query is not distinct from shown.query
    and applied.context is not distinct from shown.context
where shown.day >= getvariable('oldest_day')
order by job, shown.query, shown.day, shown.position, shown.context, views, clicks
