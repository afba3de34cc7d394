-- One row per day and id that names a page: a search_id, or else a view_id that several jobs share.
-- Hashes take less memory than the jobs' ids would.
select day, coalesce(search_id, view_id) as page_id, min(timestamp) as shown_at
from logged_views
where page_id is not null
group by day, page_id
having count(search_id) > 0 or min(hash(job_id)) < max(hash(job_id))
