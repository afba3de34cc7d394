-- One row per job and position; `slot` 0 holds the views whose position was not logged.
select
    numbered_jobs.job,
    least(coalesce(exposures.position, 0), $deepest_position)::integer as slot,
    sum(exposures.views)::double as views,
    sum(exposures.clicks)::double as clicks
from exposures
inner join numbered_jobs using (job_id)
group by all
