-- One row per page of the day. The query is part of the key, as some boards log one id per visit.
select
    search_id,
    query,
    count(*) as ads,
    count(distinct position) as positions,
    count(position) filter (clicked) as clicks
from pages
group by search_id, query
