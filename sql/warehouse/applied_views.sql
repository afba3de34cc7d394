-- One row per view that is credited with an application. Views that are alike in all that `view_key`
-- covers share a row. The key is never stored in the warehouse, as it depends on the user's id.
select
    hash(clicks.day, timestamp, clicks.job_id, view_id, search_id, user_id, clicks.position, clicks.query) as view_key,
    min(applied_at) as applied_at,
    count(*) as applications
from stored.credits
join stored.day_clicks as clicks on clicks.day = credits.view_day and clicks.click = credits.click
where timestamp is not null and credits.applications > 0
group by view_key
