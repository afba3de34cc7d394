-- One row per click that an application of one day may be credited to, with how many more it can take.
-- `unconfirmed` are the applications that a column told of, and that no file has repeated yet.
with taken as (
    select
        view_day as day, click, sum(applications) as applications,
        count(*) filter (applications = 0) as confirmed,
        count(*) filter (applications > 0 and (job_id, applied_at) in (from told_by_clicks)) as told
    from credits
    where view_day >= getvariable('first_click_day') - 1
    group by all
)

select
    stored_clicks.*,
    clicks - coalesce(taken.applications, 0) as room,
    greatest(stored_clicks.applications, told) - coalesce(confirmed, 0) as unconfirmed
from stored_clicks
left join taken using (day, click)
where click_day between getvariable('first_click_day') and getvariable('day')
