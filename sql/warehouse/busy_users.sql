-- One row per day and user whose clicks may be past a limit of `floods`.
-- The counts are upper bounds, which spares joining every view to its clicks. heavy_use is exact.
with by_job as (
    select day, actor, count(*) as clicks
    from (
        from click_credits
        union all
        select day, user_id, job_id from logged_views where clicked
    )
    where actor is not null
    group by day, actor, job_id
)

select day, actor
from by_job
group by day, actor
having max(clicks) > getvariable('max_clicks_per_job') or sum(clicks) > getvariable('max_clicks_per_day')
