-- One row per job, kind of search, day and position, for the jobs that can show what a position is
-- worth: those with a click and more than one position. Whole jobs are sampled, up to $most_rows.
with candidates as (
    -- By their views, these have twice the rows that are needed. That spares reading all the rest.
    select job, job_id, posted_at
    from filtered_jobs
    where clicks > 0
    qualify sum(views) over (order by md5(job_id)) - views
        <= 2 * $most_rows * (select avg(views) from exposures)
),

placed as (
    select
        job,
        job_id,
        posted_at,
        query,
        context::varchar as context,
        day,
        least(position, $deepest_position)::integer as position,
        views,
        clicks
    from context_exposures
    inner join candidates using (job_id)
    where position is not null
),

sampled_jobs as (
    select
        job_id,
        min(day) as first_day
    from placed
    group by job_id
    having sum(clicks) > 0 and min(position) < max(position)
    qualify sum(count(*)) over (order by md5(job_id)) - count(*) < $most_rows
),

cells as (
    select
        placed.job,
        placed.query,
        placed.context,
        (placed.day - coalesce(placed.posted_at, sampled_jobs.first_day))::integer as age,
        placed.position,
        sum(placed.views)::double as views,
        sum(placed.clicks)::double as clicks
    from placed
    inner join sampled_jobs using (job_id)
    group by all
)

select
    job,
    (dense_rank() over (order by job, query, context))::integer as search,
    age,
    position,
    views,
    clicks
from cells
order by search, age, position
