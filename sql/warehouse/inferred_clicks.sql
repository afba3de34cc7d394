-- One row per view that is credited with a loose click.
-- A job's loose clicks go to its likeliest unclicked views: those soonest followed by a click of
-- the same user, then of an unknown one.
-- A view takes one at most, which caps clicks at views.
with candidates as (
    select *
    from counted_views
    semi join loose_clicks using (day, job_id)
),

to_place as (
    -- Where the views carry flags as well, the clicks file tells of those same clicks.
    select day, job_id, sum(clicks) as clicks
    from (
        select day, job_id, 1 as clicks from loose_clicks
        union all
        select day, job_id, -1 from candidates where is_flagged
    )
    group by day, job_id
),

unexplained as (
    select day, job_id, timestamp
    from loose_clicks
    anti join candidates using (day, job_id, user_id)
),

ranked as (
    -- Ranked twice, so that the next day's clicks cannot alter how things stood at midnight.
    select
        views.day,
        views.job_id,
        views.file,
        views.part_row,
        views.user_id,
        coalesce(own.timestamp, anyones.timestamp, views.timestamp) as clicked_at,
        count(*) over likeliest as place,
        not views.is_clicked
            and count(*) filter (not views.is_clicked) over likeliest <= to_place.clicks
            as is_clicked,
        place <= to_place.clicks as is_clicked_same_day
    from candidates as views
    join to_place on to_place.day = views.day and to_place.job_id = views.job_id
    asof left join loose_clicks as own
        on own.day = views.day and own.job_id = views.job_id and own.user_id = views.user_id
        and own.timestamp >= views.timestamp
    asof left join unexplained as anyones
        on anyones.day = views.day and anyones.job_id = views.job_id
        and anyones.timestamp >= views.timestamp
    where not views.is_clicked_same_day
    window likeliest as (
        partition by views.day, views.job_id
        order by
            epoch_us(own.timestamp) - epoch_us(views.timestamp),
            epoch_us(anyones.timestamp) - epoch_us(views.timestamp),
            views.timestamp, views.view_id, views.position, views.query, views.context,
            views.search_id, views.user_id, views.file, views.part_row
        rows unbounded preceding
    )
)

select day, file, part_row, job_id, user_id, clicked_at, place, is_clicked, is_clicked_same_day
from ranked
where is_clicked or is_clicked_same_day
