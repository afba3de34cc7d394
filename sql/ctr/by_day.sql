-- One row per job and day; `slot` counts the days from the window's first.
select
    numbered_jobs.job,
    (exposures.day - $first_day::date)::integer as slot,
    sum(exposures.views)::double as views,
    sum(exposures.clicks)::double as clicks
from exposures
inner join numbered_jobs using (job_id)
group by all
