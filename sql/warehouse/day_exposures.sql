-- One row per day, job, position, query, context and reason to be left out of training.
-- same_day_clicks leaves out those stamped the next day. A job's counts stand in place of its events.
select
    day,
    job_id,
    position,
    query,
    context,
    left_out,
    -- count keeps half the state of sum, and there may be nearly a group for every view.
    count(*) as views,
    count(nullif(is_clicked, false)) as clicks,
    count(nullif(is_clicked_same_day, false)) as same_day_clicks
from judged_views
anti join logged_counts using (day, job_id)
group by day, job_id, position, query, context, left_out

union all

select day, job_id, position, query, context, null, sum(views)::bigint, sum(clicks)::bigint, sum(clicks)::bigint
from standing_counts
group by day, job_id, position, query, context
