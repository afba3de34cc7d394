-- One row per view: once for a day, job and view_id or search_id, and as often as logged without one.
select day, timestamp, job_id, view_id, user_id, position, query, clicked, variant
from stored.views
where coalesce(view_id, search_id) is null

union all

select day, timestamp, job_id, view_id, user_id, position, query, clicked, variant
from stored.views
where coalesce(view_id, search_id) is not null
qualify row_number() over (
    partition by day, coalesce(view_id, search_id), job_id
    order by clicked is true desc, query is null, timestamp, position, query, user_id, variant
) = 1
