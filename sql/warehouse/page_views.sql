-- One row per view on a page of results. A page with a flood's view on it is left out.
select
    day, page as search_id, job_id, position, query, context, user_id, variant, view_key,
    if(day = getvariable('last_day'), is_clicked_same_day, is_clicked) as clicked,
    clicked and applied_at is not null as applied
from paged_views
anti join (from paged_views where left_out is not null) using (day, page)
left join applied_views using (view_key)
where page is not null
