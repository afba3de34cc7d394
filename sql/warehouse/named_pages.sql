-- One row per day and id that names a page: a search_id, or else a view_id that several jobs share.
with repeated as (
    -- Most view_ids are used once, and counting hashes takes half the memory. A collision only adds a candidate.
    select hash(day, view_id) as id_hash
    from logged_views
    where search_id is null and view_id is not null
    group by id_hash
    having count(*) > 1
)

select day, true as is_search, search_id as page_id, min(timestamp) as shown_at
from logged_views
where search_id is not null
group by day, search_id

union all

select day, false, view_id, min(timestamp)
from logged_views
semi join repeated on id_hash = hash(day, view_id)
where search_id is null
group by day, view_id
having min(job_id) < max(job_id)
