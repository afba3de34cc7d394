-- One row per job of the window, with the filter's verdict.
select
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
    views >= getvariable('min_views') and clicks >= getvariable('min_clicks') as is_kept
from window_versions
