-- One row per view of the file just read.
select
    line,
    local_day("timestamp") as day,
    "timestamp",
    job_id,
    view_id,
    search_id,
    user_id,
    position::integer as position,
    query,
    context,
    clicked,
    variant
from typed_rows
