-- One row per day, job, position, query and context since `oldest_day`, by job and query.
select job, day, position, query, context, views, least(clicks, views) as clicks
from context_exposures
join numbered_jobs using (job_id)
where day >= getvariable('oldest_day')
order by job, query, day, position, context, views, clicks
