-- One row per row of `replayed_rows`, in order: the variance of the log position at which the window
-- shows its job for its query and context. It is how much a click there says of the position curve.
with keys as (
    select number, job_id, query, context::varchar as context from replayed_rows
),

placed as (
    select job_id, query, context::varchar as context, ln(position) as depth, views
    from context_exposures
    semi join keys using (job_id)
    where position is not null
),

spreads as (
    select
        placed.job_id,
        placed.query,
        placed.context,
        weighted_avg(depth * depth, views) - weighted_avg(depth, views) ** 2 as spread
    from placed
    semi join keys on keys.job_id = placed.job_id and keys.query is not distinct from placed.query
    group by all
)

-- Rounded, since the order in which threads add up changes the last digits.
select round(greatest(spread, 0), 6) as spread
from keys
left join spreads
    on spreads.job_id = keys.job_id
    and spreads.query is not distinct from keys.query
    and spreads.context = keys.context
order by number
