-- One row per view: once for a day, job and view_id or search_id, and as often as logged without one.
-- `view_key` is as in applied_views.sql.
with counted as (
    from stored.views
    where coalesce(view_id, search_id) is null

    union all

    from stored.views
    where coalesce(view_id, search_id) is not null
    qualify row_number() over (
        partition by day, coalesce(view_id, search_id), job_id
        order by applied is true desc, clicked is true desc, query is null, timestamp, position, query, user_id,
            context, search_id, variant
    ) = 1
),

keyed as not materialized (
    select *, hash(day, timestamp, job_id, view_id, search_id, user_id, position, query) as view_key
    from counted
)

select day, timestamp, job_id, view_id, user_id, position, query, clicked, variant, applied is true as applied
from keyed
anti join stored.applied_views using (view_key)

union all

select day, timestamp, job_id, view_id, user_id, position, query, clicked, variant,
    row_number() over (partition by day, view_key order by keyed.applied desc, clicked desc) <= applications
from keyed
join stored.applied_views using (view_key)
