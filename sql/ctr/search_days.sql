-- One row per day of the window, newest first: how much the search model would have to read.
select
    day,
    count(*) as all_rows,
    count(*) filter (where clicks > 0) as clicked_rows,
    coalesce(sum(views) filter (where clicks = 0), 0)::bigint as unclicked_views,
    sum(clicks)::bigint as clicks,
    bool_or(query is not null or cardinality(context) > 0) as has_searches
from context_exposures
group by day
order by day desc
