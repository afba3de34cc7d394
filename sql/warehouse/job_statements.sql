-- One row per thing said of a revised job on a date: the newly loaded rows, and before them the
-- first and last date of each version that the history holds.
select
    job_id, day, part, updated_at, line,
    text_id, industry, state, employer, posted_at, closed_at, bid, extras, fingerprint
from logged_jobs
semi join revised_jobs using (job_id)

union all

select
    job_id, unnest(list_distinct([valid_from, last_seen])), -1, null, null,
    text_id, industry, state, employer, posted_at, closed_at, bid, extras, fingerprint
from earlier_history
semi join revised_jobs using (job_id)
