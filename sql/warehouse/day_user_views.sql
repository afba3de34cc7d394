-- One row per view whose user is one person, and not blocked.
-- Only a clicked view has a `view_key`.
select
    day, user_id, shown_at, job_id, position, query, context,
    is_clicked, is_clicked_same_day, if(is_clicked, view_key, null) as view_key,
    left_out is not null as is_flood
from paged_views
where user_id is not null and not is_shared(user_id) and left_out is distinct from 'blocked'
