-- One row per day and job: raw counts. A click counts on the day of its view.
select day, job_id, sum(views)::bigint as views, sum(clicks)::bigint as clicks
from stored.exposures
group by day, job_id
