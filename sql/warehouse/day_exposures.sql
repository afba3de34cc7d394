-- One row per day, job, position and query. same_day_clicks leaves out those stamped the next day.
-- Of the counts for a day and job, the latest file's stand, and they stand in place of events.
with restated as (
    select day, job_id, max(part) as part
    from logged_counts
    group by day, job_id
),

events as (
    select day, job_id, position, query, 1 as views, is_clicked, is_clicked_same_day
    from counted_views
    union all
    select day, job_id, position, query, 0, is_clicked, is_clicked_same_day
    from inferred_clicks
)

select
    day,
    job_id,
    position,
    query,
    sum(views)::bigint as views,
    sum(is_clicked::integer)::bigint as clicks,
    sum(is_clicked_same_day::integer)::bigint as same_day_clicks
from events
anti join restated using (day, job_id)
group by day, job_id, position, query

union all

select day, job_id, position, query, sum(views)::bigint, sum(clicks)::bigint, sum(clicks)::bigint
from logged_counts
semi join restated using (day, job_id, part)
group by day, job_id, position, query
