-- One row per view: once for a day and view_id, and as often as logged without an id.
select day, timestamp, job_id, view_id, user_id, position, query, clicked
from stored.views
where view_id is null

union all

select day, timestamp, job_id, view_id, user_id, position, query, clicked
from stored.views
where view_id is not null
qualify row_number() over (
    partition by day, view_id
    order by clicked is true desc, timestamp, job_id, position, query, user_id
) = 1
