-- One row per view whose user is one person, and not blocked. Only a clicked view has a `view_key`.
select
    day, views.user_id, coalesce(page_shown_at, started_at, timestamp) as shown_at, job_id, position,
    views.query, context, is_clicked, is_clicked_same_day, if(is_clicked, view_key, null) as view_key,
    left_out is not null as is_flood
from paged_views as views
left join scrolled_pages
    on scrolled_pages.user_id = views.user_id and scrolled_pages.shown_at = timestamp
    and scrolled_pages.query is not distinct from views.query
where views.user_id is not null and not is_shared(views.user_id) and left_out is distinct from 'blocked'
