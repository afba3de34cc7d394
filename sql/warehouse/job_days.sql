-- One row per day and job: raw counts. A click or an application counts on the day of its view.
with counts as (
    select day, job_id, sum(views)::bigint as views, sum(clicks)::bigint as clicks
    from stored.exposures
    group by day, job_id
),

credited as (
    select view_day as day, job_id, sum(applications)::bigint as applications
    from stored.credits
    group by view_day, job_id
)

select day, job_id, views, clicks, coalesce(applications, 0) as applications
from counts
left join credited using (day, job_id)
