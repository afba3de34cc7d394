-- One row per day, user and job that is past a limit of `floods`. A null job is the user's whole day.
-- Only the day's own clicks are counted, so the next day cannot alter how things stood at midnight.
with busy_users as (
    select day, actor
    from credited_views
    where actor is not null
    group by day, actor
    having (
        count(*) > getvariable('max_views_per_job')
        or count(nullif(is_clicked_same_day, false))
            > least(getvariable('max_clicks_per_job'), getvariable('max_clicks_per_day'))
    )
    and not list_contains([lower(id) for id in getvariable('shared_ids')::varchar[]], lower(actor))
    and not list_contains(getvariable('blocked_users')::varchar[], actor)
),

by_job as (
    select day, actor, job_id, count(*) as views, count(nullif(is_clicked_same_day, false)) as clicks
    from credited_views
    semi join busy_users using (day, actor)
    group by day, actor, job_id
)

select day, actor, job_id, views, clicks, clicks > getvariable('max_clicks_per_job') as has_many_clicks
from by_job
where has_many_clicks or views > getvariable('max_views_per_job')

union all

select day, actor, null, sum(views)::bigint, sum(clicks)::bigint, true
from by_job
group by day, actor
having sum(clicks) > getvariable('max_clicks_per_day')
