-- One row per newly loaded row of a jobs file, on the day from which it holds.
-- A snapshot shows that a new job has been so since it was posted. Of a job that was known before,
-- it shows only how it stands on the snapshot's day.
with first_seen as (
    select job_id, min(snapshot_day) as first_snapshot, min(part) filter (snapshot_day is null) as first_other
    from (
        select job_id, snapshot_day, part from stored_jobs
        union all
        select job_id, null, -1 from earlier_history
    )
    semi join (from stored_jobs where snapshot_day > day) using (job_id)
    group by job_id
)

select stored_jobs.* replace (
    if(first_snapshot < snapshot_day or first_other < part, greatest(day, snapshot_day), day) as day
)
from stored_jobs
left join first_seen using (job_id)

union all by name

select * from feed_changes
