-- One row per view_id that several jobs share on a day, so that it names a page.
-- Hashes take less memory than the ids would.
select day, view_id, view_id as page_id
from logged_views
where search_id is null and view_id is not null
group by day, view_id
having min(hash(job_id)) < max(hash(job_id))
