-- One row per day, job, position and query, with each of the four as a number.
-- Position 0 holds the views whose position was not logged, and a query that is not popular is -1.
select
    numbered_jobs.job,
    (exposures.day - getvariable('day_zero'))::integer as day,
    least(coalesce(exposures.position, 0), getvariable('deepest'))::integer as position,
    coalesce(numbered_queries.number, -1) as query,
    exposures.views::double as views,
    exposures.clicks::double as clicks
from exposures
inner join numbered_jobs using (job_id)
left join numbered_queries using (query)
