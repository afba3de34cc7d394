-- One row per day, job, position and query of the window, as things stood at the end of its last day.
select
    day,
    job_id,
    position,
    query,
    views,
    case when day = getvariable('last_day') then same_day_clicks else clicks end as clicks
from included_exposures
where views > 0
