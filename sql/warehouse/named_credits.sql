-- One row per click that applications name and that has none yet, with the time of the first.
select view_day, matched.click, min(matched.timestamp) as applied_at
from matched_applications as matched
join recent_clicks as clicks on clicks.day = view_day and clicks.click = matched.click
where room > 0
group by all
