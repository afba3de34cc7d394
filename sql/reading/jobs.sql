-- One row per row of the jobs file just read. `day` is the date from which its text applies, if known.
-- `snapshot_day` is the date in the name of the file, for a row that does not say when it changed.
-- A status such as `filled` closes the job, at the latest on the day for which the row is known to hold.
with dated as (
    select
        *,
        coalesce(updated_at, posted_at, date_in_name()) as "timestamp",
        case
            when coalesce(closed_at, filled_at) is null and regexp_full_match(
                coalesce(extras['status'], extras['job_status']),
                '(?i)filled|closed|expired|archived|deleted|removed|inactive|cancell?ed|withdrawn'
            ) then coalesce(
                updated_at,
                date_in_name(),
                (select max(greatest(posted_at, updated_at)) from typed_rows where is_future(posted_at) is not true),
                to_timestamp(0)
            )
        end as seen_closed_at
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
    least(
        calendar_day(closed_at), calendar_day(filled_at), calendar_day(expires_at), calendar_day(seen_closed_at)
    ) as closed_at,
    bid,
    extras
from dated
