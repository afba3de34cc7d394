-- One row per date on which a job changed, with a digest of those changes. The rows up to a day
-- determine how all jobs stood on it; a closing date tells nothing until it has come.
with changes as (
    select valid_from as day, hash(hash(job_id, valid_from, fingerprint)) as change
    from job_history

    union all

    select greatest(closed_at, valid_from), hash(hash(job_id, valid_from))
    from job_history
    where closed_at is not null
)

select day, sum(change) as digest
from changes
group by day
