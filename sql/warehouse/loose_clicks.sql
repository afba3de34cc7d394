-- One row per click that counts for its job but names no view: it has no id, or its job has views
-- that were logged without such an id. `logged` is the number of rows that it stands for.
with unmatched as (
    select day, timestamp, job_id, user_id, view_id, search_id, retry_id
    from matched_clicks
    where view is null
),

ids_of_views as (
    select distinct day, job_id, view_id is not null as has_view_id, search_id is not null as has_search_id
    from logged_views
    semi join unmatched using (day, job_id)
)

select day, timestamp, job_id, user_id, 1 as logged
from unmatched
where view_id is null and search_id is null and retry_id is null

union all

select day, min(timestamp), job_id, min(user_id), count(*)
from unmatched
where view_id is null and search_id is null and retry_id is not null
group by day, job_id, retry_id

union all

select day, min(timestamp), job_id, min(user_id), count(*)
from unmatched
semi join ids_of_views as views
    on views.day = unmatched.day and views.job_id = unmatched.job_id
    and not (views.has_view_id and unmatched.view_id is not null)
    and not (views.has_search_id and unmatched.search_id is not null)
where view_id is not null or search_id is not null
group by day, job_id, view_id, search_id
