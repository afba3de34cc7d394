-- One row per bucket that holds more views than one user may have of one job.
-- A bucket's count is an upper bound for each user and job in it. heavy_use is exact.
select bucket_of(day, actor, job_id) as bucket
from (
    from click_credits
    union all
    select day, user_id, job_id from logged_views
)
where actor is not null
group by bucket
having count(*) > getvariable('max_views_per_job')
