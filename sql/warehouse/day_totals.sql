-- One row per rebuilt day: its raw totals, and how much of them no model learns from.
select
    day,
    sum(views) as views,
    sum(clicks) as clicks,
    sum(clicks - same_day_clicks) as late_clicks,
    sum(if(left_out = 'flood', views, 0)) as flood_views,
    sum(if(left_out = 'flood', clicks, 0)) as flood_clicks,
    sum(if(left_out = 'blocked', views, 0)) as blocked_views,
    sum(if(left_out = 'blocked', clicks, 0)) as blocked_clicks
from built_exposures
group by day
