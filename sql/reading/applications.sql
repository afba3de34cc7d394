-- One row per application of the file just read. `latest_click` is the latest time that its click
-- can have: its own, or the end of its day if it has only a date. That and `has_user` let it find
-- its click after `forget` has erased the user's id.
select
    line,
    local_day("timestamp") as day,
    "timestamp",
    job_id,
    view_id,
    search_id,
    user_id,
    retry_id,
    user_id is not null as has_user,
    if("timestamp" = day::timestamptz, (day + 1)::timestamptz - interval 1 microsecond, "timestamp") as latest_click
from typed_rows
