-- One row per day and id that names a page: a search_id, or else a view_id that several jobs share.
-- Hashes take less memory than the jobs' ids would.
select day, search_id is not null as is_search, coalesce(search_id, view_id) as page_id, min(timestamp) as shown_at
from logged_views
where page_id is not null
group by day, is_search, page_id
having is_search or min(hash(job_id)) < max(hash(job_id))
