-- One row per job of the window, numbered in id order, with the filter's verdict.
with totals as (
    select
        job_id,
        sum(views)::bigint as views,
        sum(clicks)::bigint as clicks
    from exposures
    group by job_id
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
    coalesce(totals.views, 0) as views,
    coalesce(totals.clicks, 0) as clicks,
    coalesce(totals.views >= $min_views and totals.clicks >= $min_clicks, false) as is_kept
from window_jobs
left join totals using (job_id)
order by job
