-- One row per day, job, position, query and context since $first_day, in a fixed order.
-- Rows with a click are all kept. Of the other views, every $step-th is kept and counts $step
-- times. They are taken by job and query, so that each such pair keeps nearly its number of views.
with numbered as (
    select job, day, position, query, context, views, least(clicks, views) as clicks
    from context_exposures
    join numbered_jobs using (job_id)
    where day >= $first_day
),

running as (
    select
        *,
        sum(if(clicks = 0, views, 0)) over (
            order by job, query, day, position, context rows unbounded preceding
        ) as passed
    from numbered
),

sampled as (
    select
        *,
        if(clicks > 0, views, (passed // $step - (passed - views) // $step) * $step) as shown
    from running
)

select
    job,
    day,
    position,
    query,
    context,
    shown::double as shown,
    clicks::double as clicks,
    $step > 1 as is_sample
from sampled
where shown > 0
order by job, day, position, query, context
