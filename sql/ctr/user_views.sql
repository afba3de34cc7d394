-- One row per view by one user in `step`, with a hash of the user and times in seconds since 1970.
select
    md5_64(getvariable('salt') || user_id) as "user",
    epoch(shown_at) as shown_at,
    coalesce(position, 0) as position,
    job,
    clicked,
    epoch(applied_at) as applied_at,
    day,
    query,
    context
from user_views
inner join numbered_jobs using (job_id)
where getvariable('step') = 1 or "user" % getvariable('step') = 0  -- the first saves hashing twice
