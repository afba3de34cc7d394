-- One row per user and job that they clicked. A view counts once, however often it was clicked.
-- A pair is tested if its first click is on a test day. Any other counts only its earlier clicks.
with anonymous as (
    select * from clicks where user_id is null and view_id is not null
),

named as (
    select day, timestamp, job_id, view_id, user_id from clicks where user_id is not null

    union all

    -- A click that names only its view belongs to the viewer, on that day or the one before.
    select anonymous.day, anonymous.timestamp, job_id, view_id, views.user_id
    from anonymous
    join views using (job_id, view_id)
    where views.day between anonymous.day - 1 and anonymous.day

    union all

    select day, timestamp, job_id, view_id, user_id
    from views
    anti join clicks using (day, job_id, user_id)
    where clicked
),

dated as (
    select *, day >= $first_test_day as is_tested
    from named
    where user_id is not null and not is_shared(user_id)
    qualify is_tested = min(is_tested) over (partition by user_id, job_id)
),

pairs as (
    select
        user_id,
        job_id,
        is_tested,
        count(distinct coalesce(view_id, timestamp::varchar)) as clicks,
        max(timestamp) as latest
    from dated
    group by user_id, job_id, is_tested
)

select
    user_id as "user",
    job_id as item,
    clicks::double as count,
    epoch_us(latest) // 1000000 as "timestamp",
    jobs.title,
    is_tested
from pairs
left join jobs using (job_id)
order by user_id, job_id
