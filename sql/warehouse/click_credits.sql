-- One row per click of a view's own day, with a user who may answer for that view, and its job.
select day, coalesce(user_id, viewer) as actor, viewed_job as job_id
from matched_clicks
where view.day = day

union all

select day, coalesce(clicker, user_id), job_id
from inferred_clicks
left join inferred_clickers using (day, file, part_row)
