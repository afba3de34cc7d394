-- One row per job and version: it holds from valid_from up to the day before valid_to.
select * from earlier_history anti join revised_jobs using (job_id)

union all by name

select * exclude (day, snapshot_day, updated_at, line, part, part_row), day as valid_from, day as last_seen
from logged_jobs
anti join revised_jobs using (job_id)

union all by name

select * from revised_versions
