-- One row per day, user and job that is past a limit of `floods`. A null job is the user's whole day.
-- Only the day's own clicks are counted, so the next day cannot alter how things stood at midnight.
with by_job as (
    select day, actor, job_id, count(*) as views, count(nullif(is_clicked_same_day, false)) as clicks
    from credited_views
    where actor is not null and (
        hash(day, actor) in (select hash(day, actor) from busy_users)
        or bucket_of(day, actor, job_id) in (from busy_buckets)
    )
    group by day, actor, job_id
),

limited as (
    from by_job
    where not is_shared(actor)
        and not list_contains(getvariable('blocked_users')::varchar[], actor)
)

select day, actor, job_id, views, clicks, clicks > getvariable('max_clicks_per_job') as has_many_clicks
from limited
where has_many_clicks or views > getvariable('max_views_per_job')

union all

select day, actor, null, sum(views)::bigint, sum(clicks)::bigint, true
from limited
group by day, actor
having sum(clicks) > getvariable('max_clicks_per_day')
