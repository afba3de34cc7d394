-- One row per day, job, position, query and context of the window.
with narrowed as (
    select context as stored, to_json(named_context(context))::varchar as named
    from (select distinct context from window_rows)
),

summed as (
    select day, job_id, position, query, named, sum(views)::bigint as views, sum(clicks)::bigint as clicks
    from window_rows
    join narrowed on narrowed.stored is not distinct from window_rows.context
    group by day, job_id, position, query, named
)

select day, job_id, position, query, named::json::map(varchar, varchar) as context, views, clicks
from summed
