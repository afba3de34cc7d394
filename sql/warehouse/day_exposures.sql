-- One row per day, job, position and query. same_day_clicks leaves out those stamped the next day.
-- Of the counts for a day and job, the latest file's stand, and they stand in place of events.
with restated as (
    select day, job_id, max(part) as part
    from logged_counts
    group by day, job_id
),

events as (
    select day, job_id, position, query, true as is_view, is_clicked, is_clicked_same_day
    from counted_views
    union all
    select day, job_id, position, query, false, is_clicked, is_clicked_same_day
    from inferred_clicks
)

select
    day,
    job_id,
    position,
    query,
    -- count keeps half the state of sum, and there may be nearly a group for every view.
    count(nullif(is_view, false)) as views,
    count(nullif(is_clicked, false)) as clicks,
    count(nullif(is_clicked_same_day, false)) as same_day_clicks
from events
anti join restated using (day, job_id)
group by day, job_id, position, query

union all

select day, job_id, position, query, sum(views)::bigint, sum(clicks)::bigint, sum(clicks)::bigint
from logged_counts
semi join restated using (day, job_id, part)
group by day, job_id, position, query
