-- One row per page of the day that shows several ads. The query is part of the key, as some boards
-- log one id per visit. Hashes keep ten million groups in memory.
-- Where there is a control group, only its pages are sure to be in the engine's order.
select
    hash(search_id, query) as key,
    min(position) < max(position) as has_positions,
    bool_or(clicked and position is not null) as has_click,
    lower(min(variant)) as arm,
    if(
        bool_or(arm = $control) over (), arm is not distinct from $control, arm is distinct from $model
    ) as is_by_engine
from page_views
group by key
having min(hash(job_id)) < max(hash(job_id))
