-- One row per view that is credited with another user's loose click, with that user.
-- Each user's clicks are paired with that user's own views, and the rest with each other, in order.
with views as (
    select *, row_number() over (partition by day, job_id, user_id order by place) as nth
    from inferred_clicks
    where is_clicked_same_day
),

clicks as (
    select *, row_number() over (partition by day, job_id, user_id order by timestamp) as nth
    from loose_clicks
),

other_views as (
    select day, job_id, file, part_row, row_number() over (partition by day, job_id order by place) as pair
    from views
    anti join clicks using (day, job_id, user_id, nth)
),

other_clicks as (
    select day, job_id, user_id, row_number() over (partition by day, job_id order by timestamp, user_id) as pair
    from clicks
    anti join views using (day, job_id, user_id, nth)
)

select day, file, part_row, user_id as clicker
from other_views
join other_clicks using (day, job_id, pair)
where user_id is not null
