-- One row per loose application that finds a click: the latest earlier one on its job that has none yet.
-- While `is_confirming`, it is instead the latest earlier one with a column's unconfirmed application.
-- Clicks and applications pair up as brackets do. A click opens a level, and an application closes it.
with loose as (
    select *, rowid as application from matched_applications where is_loose
),

steps as (
    -- A row of counts stands for many clicks, of which no more are listed than could be used.
    select job_id, clicked_at as moment, 1 as step, day as view_day, click,
        unnest(range(least(if(getvariable('is_confirming'), unconfirmed, room), wanted)::bigint)) as copy
    from recent_clicks
    join (select job_id, count(*) as wanted from loose group by job_id) using (job_id)

    union all by name

    select job_id, latest_click as moment, -1 as step, timestamp as applied_at, application from loose
),

levels as (
    select *, row_number() over in_time as place, sum(step) over in_time + (step < 0)::integer as level
    from steps
    window in_time as (
        partition by job_id order by moment, step desc, view_day, click, applied_at rows unbounded preceding
    )
),

pairs as (
    select lag(view_day) over on_level as view_day, lag(click) over on_level as click, applied_at, application
    from levels
    window on_level as (partition by job_id, level order by place)
)

from pairs
where applied_at is not null and click is not null
