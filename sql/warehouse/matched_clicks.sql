-- One row per logged click. view_day is the day of the view that it names: its own, else the one
-- before, else null.
with named_views as (
    select distinct day, view_id
    from nearby_views
    semi join logged_clicks using (view_id)
)

select
    clicks.day,
    clicks.timestamp,
    clicks.job_id,
    clicks.user_id,
    clicks.view_id,
    coalesce(same_day.day, day_before.day) as view_day
from logged_clicks as clicks
left join named_views as same_day
    on same_day.view_id = clicks.view_id and same_day.day = clicks.day
left join named_views as day_before
    on day_before.view_id = clicks.view_id and day_before.day = clicks.day - 1
