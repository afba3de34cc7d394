-- One row per user and job that they applied to in these days, with a hash of the user.
-- An application counts even if no click is credited with it.
with made as (
    select day, user_id, job_id from stored.applications

    union all

    select credits.day, clicks.user_id, job_id
    from stored.credits
    join stored.day_clicks as clicks using (click, job_id)
    where clicks.day = credits.view_day
)

select md5_64($salt || user_id) as "user", job_id, max(day) >= $recent_day as is_recent
from made
where user_id is not null and job_id is not null and day > $after_day and day <= $last_day
group by user_id, job_id
order by "user", job_id
