-- One row per newly loaded job that has more than one row, old or new. Only these need sorting.
select job_id
from (
    select job_id from logged_jobs
    union all
    select job_id from earlier_history semi join logged_jobs using (job_id)
)
group by job_id
having count(*) > 1
