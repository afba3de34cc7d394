-- One row per page of the day that shows several ads. The query is part of the key, as some boards
-- log one id per visit. Hashes keep ten million groups in memory.
select
    hash(search_id, query) as key,
    min(position) < max(position) as has_positions,
    bool_or(clicked and position is not null) as has_click
from page_views
group by key
having min(hash(job_id)) < max(hash(job_id))
