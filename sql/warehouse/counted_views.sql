-- One row per view that counts, with what its own `clicked` flag and the clicks that name it say.
with clicked_views as (
    select
        view.day as day,
        view.file as file,
        view.part_row as part_row,
        bool_or(matched_clicks.day = view.day) as is_same_day,
        min(timestamp) as clicked_at,
        min(user_id) filter (matched_clicks.day = view.day) as clicker
    from matched_clicks
    where view is not null
    group by view
)

select
    views.* exclude (clicked),
    clicked_views.clicker,
    views.clicked is true as is_flagged,
    if(is_flagged, views.timestamp, clicked_views.clicked_at) as clicked_at,
    is_flagged or clicked_views.is_same_day is not null as is_clicked,
    is_flagged or clicked_views.is_same_day is true as is_clicked_same_day
from logged_views as views
anti join duplicate_views using (day, file, part_row)
left join clicked_views using (day, file, part_row)
