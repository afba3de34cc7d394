-- One row per job of `gone`. It has its latest text if one of its applications is recent.
with wanted as (
    select job_id, bool_or(is_recent) as is_recent from gone group by job_id
),

recent as (
    select job_id, title, description, employer from jobs semi join (from wanted where is_recent) using (job_id)
)

select job_id, title, description, employer
from wanted
left join recent using (job_id)
order by job_id
