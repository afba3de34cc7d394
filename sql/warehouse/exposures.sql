-- One row per day, job, position, query and stored context that a model may learn from, as it stood
-- at the end of the window's last day.
select
    day,
    job_id,
    position,
    query,
    context,
    views,
    case when day = getvariable('last_day') then same_day_clicks else clicks end as clicks
from included_exposures
where views > 0 and left_out is null
