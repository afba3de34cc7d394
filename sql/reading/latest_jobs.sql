-- One row per job id: its latest row, in the order in which the ids first appear.
-- Drafts have no id, and are all kept.
with latest as (
    select arg_max(line, (coalesce("timestamp", '-infinity'), line)) as line, min(line) as first_line
    from log_rows
    group by job_id, if(job_id is null, line, null)
)

select job_id, title, description, industry, state, employer, posted_at, bid, extras
from log_rows
inner join latest using (line)
order by first_line
