-- One row per newly loaded event of a forgotten user who is blocked, or who may be past a limit of
-- `floods` on its day.
select
    day, kind, key,
    if(
        list_contains(getvariable('blocked_users')::varchar[], user_id),
        getvariable('blocked'),
        concat(getvariable('stand_in'), day, ' ', dense_rank() over (partition by day order by hash(user_id)))
    ) as stand_in
from forgotten_events
anti join noted using (kind, key)
window own as (partition by day, user_id)
qualify list_contains(getvariable('blocked_users')::varchar[], user_id)
    or count(*) filter (clicked) over own > least(getvariable('max_clicks_per_job'), getvariable('max_clicks_per_day'))
    or count(*) over own > getvariable('max_views_per_job')
