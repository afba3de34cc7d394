-- One row per revised job and version.
-- The latest row for a job and date stands. Dates in a row that say the same are one version, so a
-- nightly export of unchanged jobs adds nothing; last_seen is the last of those dates.
with dated as (
    select * exclude (part, updated_at, line)
    from job_statements
    qualify row_number() over (
        partition by job_id, day order by part desc, updated_at desc nulls last, line desc
    ) = 1
),

changes as (
    select
        *,
        lag(day) over by_date as previous_day,
        max(day) over (partition by job_id) as final_day
    from dated
    window by_date as (partition by job_id order by day)
    qualify (fingerprint, closed_at) is distinct from lag((fingerprint, closed_at)) over by_date
)

select
    job_id,
    day as valid_from,
    lead(day) over by_date as valid_to,
    coalesce(lead(previous_day) over by_date, final_day) as last_seen,
    text_id, industry, state, employer, posted_at, closed_at, bid, extras, fingerprint
from changes
window by_date as (partition by job_id order by day)
