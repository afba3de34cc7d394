-- One row per view that counts, with what its own `clicked` flag and the clicks that name it say.
with clicked_views as (
    select view_day as day, view_id, bool_or(matched_clicks.day = view_day) as is_same_day
    from matched_clicks
    where view_day is not null
    group by view_day, view_id
)

select
    views.day,
    views.timestamp,
    views.job_id,
    views.view_id,
    views.user_id,
    views.position,
    views.query,
    views.clicked is true as is_flagged,
    is_flagged or clicked_views.is_same_day is not null as is_clicked,
    is_flagged or clicked_views.is_same_day is true as is_clicked_same_day
from logged_views as views
anti join duplicate_views using (part, part_row)
left join clicked_views on clicked_views.day = views.day and clicked_views.view_id = views.view_id
