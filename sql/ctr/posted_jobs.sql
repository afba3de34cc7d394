-- One row per job that is active in a window of one day, and may have been posted on that day.
select job_id, title, description, industry, state, employer, posted_at, bid, extras
from window_jobs
where is_active and title is not null and (posted_at is null or posted_at >= getvariable('last_day'))
order by job_id
