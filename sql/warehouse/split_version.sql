-- At most one row: a newly loaded job that contradicts a version amid the dates merged into it.
-- The history has forgotten those dates, so it must then be built from the parts again.
select jobs.job_id
from dated_jobs as jobs
join earlier_history as versions
    on versions.job_id = jobs.job_id and jobs.day between versions.valid_from and versions.last_seen
where versions.valid_from < versions.last_seen
    and (jobs.fingerprint, jobs.closed_at)
        is distinct from (versions.fingerprint, versions.closed_at)
limit 1
