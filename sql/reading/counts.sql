-- One row per row of the counts file just read, its clicks capped at its views, and its
-- applications at its clicks.
with dated as (
    select * replace (
        if(getvariable('are_dates'), moment_in(stated_day::timestamp, current_setting('TimeZone')), "date") as "date"
    )
    from stated_counts
    anti join total_rows using (line)
)

select
    line,
    local_day("date") as day,
    job_id,
    views,
    least(clicks, views) as clicks,
    if(applications > least(clicks, views), least(clicks, views), applications) as applications,
    if(getvariable('are_mean_positions'), null, position)::integer as position,
    query,
    context,
    "date" as "timestamp",
    has_time or not getvariable('are_dates') as has_time,
    extracted_at,
    extras
from dated
