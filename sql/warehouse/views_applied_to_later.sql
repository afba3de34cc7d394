-- One row per view that a user has applied to since the night, but that was shown before it.
select
    clicks.day, user_id, timestamp as shown_at, clicks.job_id, clicks.position, true as clicked,
    min(applied_at) as applied_at
from later_credits as credits
join earlier_clicks as clicks on clicks.day = credits.view_day and clicks.click = credits.click
where user_id is not null and not is_shared(user_id) and clicks.left_out is null
    and timestamp is not null
group by all
