-- One row per click that applications name and that has room, with the time of the first.
-- While `is_confirming`, only a column's unconfirmed applications make room.
select view_day, matched.click, min(matched.timestamp) as applied_at
from matched_applications as matched
join recent_clicks as clicks on clicks.day = view_day and clicks.click = matched.click
where if(getvariable('is_confirming'), unconfirmed, room) > 0
group by all
