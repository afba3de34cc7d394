-- One row per application of one day, with the click that its ids name: by view_id and job, else by
-- search_id and job, else the user's latest earlier click on the job. A forgotten user is matched
-- with a click that has no user. An application is loose if it has no id of a kind that the clicks
-- have, or if its job has only counts.
with applications as materialized (
    select
        * replace (has_user and not is_shared(user_id) as has_user),
        coalesce(view_id, search_id, retry_id) is not null and row_number() over (
            partition by job_id, coalesce(view_id, search_id, retry_id), search_id order by timestamp
        ) > 1 as repeats_id
    from logged_applications
    where day = getvariable('day')
),

named as (
    select file, part_row, 0 as preference, clicks.day, click, clicked_at
    from applications
    join recent_clicks as clicks using (job_id, view_id)

    union all

    select file, part_row, 1, clicks.day, click, clicked_at
    from applications
    join recent_clicks as clicks using (job_id, search_id)

    union all

    select file, part_row, 2, clicks.day, click, clicked_at
    from applications as own
    join recent_clicks as clicks
        on clicks.job_id = own.job_id and clicks.actor is not distinct from own.user_id
    where own.has_user and getvariable('are_users_logged')
        and clicks.timestamp is not null and clicked_at <= own.latest_click
),

best as (
    select file, part_row, preference, day as view_day, click
    from named
    qualify row_number() over (partition by file, part_row order by preference, clicked_at desc, day, click) = 1
),

logged_ids as (
    select count(view_id) > 0 as has_view_ids, count(search_id) > 0 as has_search_ids from recent_clicks
),

counted_jobs as (
    select job_id from recent_clicks group by job_id having count(timestamp) = 0
),

-- These were credited to a click whose day has expired since. They keep that credit.
final as (
    select job_id, applied_at as timestamp, count(*) as credited
    from credits
    where day = getvariable('day') and view_day < day
    group by all
)

select
    job_id, timestamp, latest_click, view_day, click,
    click is null and not repeats_id as needs_click,
    needs_click and (
        job_id in (from counted_jobs) or not (
            (view_id is not null and has_view_ids)
            or (search_id is not null and has_search_ids)
            or (has_user and getvariable('are_users_logged'))
        )
    ) as is_loose
from applications
left join best using (file, part_row)
left join final using (job_id, timestamp)
cross join logged_ids
qualify row_number() over (
    partition by job_id, timestamp order by preference desc nulls first, view_id, search_id, view_day, click
) > coalesce(credited, 0)
