-- One row: the distinct upserts of the jobs file just stored, the date of its latest text, whether
-- it is a snapshot, and the number of known jobs whose text it changes from the day of their posting.
select
    count(*),
    max(day),
    exists (from loaded_jobs where snapshot_day is not null),
    (
        select count(distinct jobs.job_id)
        from loaded_jobs as jobs
        join earlier_history as known
            on known.job_id = jobs.job_id and known.valid_from = jobs.day and known.text_id <> jobs.text_id
        where jobs.snapshot_day is null and jobs.day = jobs.posted_at
    )
from (select distinct job_id, day from loaded_jobs)
