-- One row per view of the file just read. A view that led to an application was clicked.
select
    line,
    local_day("timestamp") as day,
    "timestamp",
    job_id,
    view_id,
    search_id,
    user_id,
    position::integer as position,
    getvariable('is_listed') as is_listed,  -- whether that is only its place in a list
    query,
    context,
    if(applied, true, clicked) as clicked,
    applied,
    variant
from typed_rows
