-- One row per row of the jobs file just read. `day` is the date from which its text applies, if known.
-- `snapshot_day` is the date in the name of the file, for a row that does not say when it changed.
with dated as (
    select *, coalesce(updated_at, posted_at, date_in_name()) as "timestamp"
    from typed_rows
)

select
    line,
    calendar_day("timestamp") as day,
    "timestamp",
    if(updated_at is null, local_day(date_in_name()), null) as snapshot_day,
    job_id,
    coalesce(title, '') as title,
    description,
    industry,
    state,
    employer,
    calendar_day(posted_at) as posted_at,
    calendar_day(closed_at) as closed_at,
    bid,
    extras
from dated
