-- One row per view of one day whose user is one person, and not blocked.
-- `shown_at` is the time of its page's first view. Only a clicked view has a `view_key`.
with pages as (
    select page, min(timestamp) as shown_at from paged_views where page is not null group by page
)

select
    day, user_id, coalesce(shown_at, timestamp) as shown_at, job_id, position, query, context,
    is_clicked, is_clicked_same_day, if(is_clicked, view_key, null) as view_key,
    left_out is not null as is_flood
from paged_views
left join pages using (page)
where user_id is not null and not is_shared(user_id) and left_out is distinct from 'blocked'
