-- One row per click that counts for its job but names no view: it has no view_id, or its job's
-- views were logged without one. `logged` is the number of rows that it stands for.
with unmatched as (
    select day, timestamp, job_id, user_id, view_id
    from matched_clicks
    where view_day is null
)

select day, timestamp, job_id, user_id, 1 as logged
from unmatched
where view_id is null

union all

select day, min(timestamp), job_id, min(user_id), count(*)
from unmatched
semi join (select day, job_id from logged_views where view_id is null) using (day, job_id)
where view_id is not null
group by day, job_id, view_id
