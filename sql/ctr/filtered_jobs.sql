-- One row per job of the window, numbered in id order, with the filter's verdict.
with totals as (
    select
        job_id,
        sum(views)::bigint as views,
        sum(clicks)::bigint as clicks
    from exposures
    group by job_id
),

counted as (
    select
        window_jobs.job_id,
        window_jobs.text_id,
        window_jobs.industry,
        window_jobs.state,
        window_jobs.employer,
        window_jobs.posted_at,
        window_jobs.bid,
        window_jobs.extras,
        window_jobs.is_active,
        coalesce(totals.views, 0) as views,
        coalesce(totals.clicks, 0) as clicks
    from window_jobs
    left join totals using (job_id)
)

select
    (row_number() over (order by job_id) - 1)::integer as job,
    job_id,
    text_id,
    industry,
    state,
    employer,
    posted_at,
    bid,
    extras,
    is_active,
    views,
    clicks,
    views >= $min_views and clicks >= $min_clicks as is_kept
from counted
order by job
