-- One row per job and popular query; `slot` is the query's number.
select
    numbered_jobs.job,
    popular_queries.query_number as slot,
    sum(exposures.views)::double as views,
    sum(exposures.clicks)::double as clicks
from exposures
inner join popular_queries using (query)
inner join numbered_jobs using (job_id)
group by all
