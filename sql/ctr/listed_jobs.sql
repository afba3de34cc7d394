-- One row per job of `listed_rows`, in id order, with all that a model reads of it.
select
    listed.job_id,
    window_jobs.title,
    window_jobs.description,
    window_jobs.industry,
    window_jobs.state,
    window_jobs.employer,
    window_jobs.posted_at,
    window_jobs.bid,
    window_jobs.extras
from (select distinct job_id from listed_rows) as listed
left join window_jobs using (job_id)
order by listed.job_id
