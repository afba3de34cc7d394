-- One row per row of heavy_use that is also unlike the other users' day. Volume alone proves
-- nothing: one id may stand for a whole office, or for everyone who is not signed in.
-- Unlike: three times their odds of a click and three times their clicks, or a third of their odds.
-- If nobody else clicked the job, the user's whole day is compared with theirs.
with by_job as (
    select day, job_id, count(*) as views, count(nullif(is_clicked_same_day, false)) as clicks
    from credited_views
    group by day, job_id
),

by_day as (
    select day, sum(views) as views, sum(clicks) as clicks
    from by_job
    group by day
),

by_user as (
    select day, actor, count(*) as views, count(nullif(is_clicked_same_day, false)) as clicks
    from credited_views
    semi join heavy_use using (day, actor)
    group by day, actor
),

clickers as (
    select day, count(*) as clicks, count(distinct actor) as users, count(distinct (actor, job_id)) as pairs
    from credited_views
    where is_clicked_same_day and actor is not null
    group by day
),

compared as (
    select
        own.*,
        coalesce(by_job.clicks, by_day.clicks) - own.clicks as other_clicks,
        coalesce(by_job.views, by_day.views) - own.views as other_views,
        (other_clicks + 0.5) / (other_views - other_clicks + 0.5) as other_odds,
        own.clicks / (own.views - own.clicks + 0.5) as own_odds,
        greatest(
            (clickers.clicks - own.clicks)
                / nullif(if(own.job_id is null, clickers.users, clickers.pairs) - 1, 0),
            1
        ) as usual_clicks,
        3 * (by_user.clicks + 0.5) * (by_day.views - by_user.views)
            < (by_day.clicks - by_user.clicks) * by_user.views as seldom_clicks
    from heavy_use as own
    join by_day using (day)
    join by_user using (day, actor)
    left join clickers using (day)
    left join by_job using (day, job_id)
    where by_day.clicks > own.clicks
)

select day, actor, job_id
from compared
where (has_many_clicks and own_odds > 3 * other_odds and clicks > 3 * usual_clicks)
    or (views > getvariable('max_views_per_job') and job_id is not null
        and if(other_clicks > 0, 3 * own_odds < other_odds, seldom_clicks))
