-- One row per job that a publisher's feed has dropped or has listed again, as of that feed's day.
-- A feed is complete, so a job that it no longer lists is closed.
with listed as materialized (
    select edition, jobs.* exclude (part) from feed_jobs as jobs join feed_editions using (part)
),

steps as (
    select previous, edition, part, date '0001-01-01' + day::integer as feed_day from feed_steps
)

select
    listed.* exclude (edition) replace (greatest(day, feed_day) as day, least(closed_at, feed_day) as closed_at),
    steps.part
from listed
join steps on steps.previous = listed.edition
anti join listed as next on next.edition = steps.edition and next.job_id = listed.job_id

union all

select listed.* exclude (edition) replace (greatest(day, feed_day) as day), steps.part
from listed
join steps using (edition)
anti join listed as last on last.edition = steps.previous and last.job_id = listed.job_id
semi join (
    select job_id, edition from listed union all select job_id, -1 from earlier_history
) as known on known.job_id = listed.job_id and known.edition < steps.previous
