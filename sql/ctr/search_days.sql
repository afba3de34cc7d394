-- One row per day of the window, newest first: how much the search model would have to read.
select
    day,
    count(*) as all_rows,
    count(*) filter (where clicks > 0) as clicked_rows,
    coalesce(sum(views) filter (where clicks = 0), 0)::bigint as unclicked_views
from context_exposures
group by day
order by day desc
