-- One row per click that an application of one day may be credited to, with how many more it can take.
with taken as (
    select view_day as day, click, sum(applications) as applications
    from credits
    where view_day >= getvariable('first_click_day') - 1
    group by all
)

select stored_clicks.*, clicks - coalesce(taken.applications, 0) as room
from stored_clicks
left join taken using (day, click)
where click_day between getvariable('first_click_day') and getvariable('day')
