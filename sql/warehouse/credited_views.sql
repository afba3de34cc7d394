-- One row per view that counts, with every click that it is credited with.
-- `actor` is the user who answers for it: the one who clicked, else the one who saw it.
-- `clicked_at` is null if a late click is only inferred.
select
    day, views.timestamp, views.job_id, view_id, search_id, views.user_id, position, query, context, variant,
    applied,
    least(views.clicked_at, if(inferred_clicks.is_clicked_same_day, inferred_clicks.clicked_at, null)) as clicked_at,
    coalesce(views.clicker, inferred_clickers.clicker, views.user_id) as actor,
    views.is_clicked or inferred_clicks.is_clicked is true as is_clicked,
    views.is_clicked_same_day or inferred_clicks.is_clicked_same_day is true as is_clicked_same_day
from counted_views as views
left join inferred_clicks using (day, file, part_row)
left join inferred_clickers using (day, file, part_row)
