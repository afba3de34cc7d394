-- One row: the jobs seen in the window, and what each rule of the filter dropped, in order.
select
    count(*) filter (views > 0) as jobs_seen,
    count(*) filter (views > 0 and views < $min_views) as dropped_few_views,
    count(*) filter (views >= $min_views and not is_kept) as dropped_few_clicks,
    count(*) filter (is_kept) as jobs_kept,
    count(*) filter (is_active) as jobs_active,
    count(*) filter (views > 0 and text_id is null) as jobs_without_text,
    coalesce(sum(views), 0)::bigint as views,
    coalesce(sum(clicks), 0)::bigint as clicks
from filtered_jobs
