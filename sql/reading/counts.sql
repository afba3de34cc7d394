-- One row per row of the counts file just read, its clicks capped at its views.
select
    line,
    local_day("date") as day,
    job_id,
    views,
    least(clicks, views) as clicks,
    position::integer as position,
    query,
    context,
    "date" as "timestamp",
    extracted_at,
    extras
from typed_rows
