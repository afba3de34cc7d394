-- One row per job of a table in memory, with the columns that it lacks filled in.
with columns_wanted as (
    select
        null::varchar as industry,
        null::varchar as state,
        null::varchar as employer,
        null::date as posted_at,
        null::double as bid,
        null::map(varchar, varchar) as extras,
        null::boolean as is_active
    where false
),

widened as (
    from given_jobs
    union all by name
    from columns_wanted
)

select
    job_id,
    text_id,
    industry,
    state,
    employer,
    posted_at,
    bid,
    extras,
    coalesce(is_active, true) as is_active
from widened
