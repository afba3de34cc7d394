-- One row per day, job, position, query and context of the window.
-- Rows are that already, unless their day holds context that the settings no longer name.
with narrowed as (
    select context as stored, named_context(context) as named
    from (select distinct context from exposures)
),

renamed as not materialized (
    select
        exposures.* replace (narrowed.named as context),
        list_contains(getvariable('days_with_other_context')::date[], day) as has_other_context
    from exposures
    join narrowed on narrowed.stored is not distinct from exposures.context
)

select day, job_id, position, query, context, views, clicks
from renamed
where not has_other_context

union all

select day, job_id, position, query, context, sum(views)::bigint, sum(clicks)::bigint
from renamed
where has_other_context
group by day, job_id, position, query, context
