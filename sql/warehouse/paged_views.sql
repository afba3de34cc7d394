-- One row per view that counts, with its page of results, if it has one. A page is a search_id; else
-- a view_id that several jobs share; else one user's views of one moment and query.
select
    judged_views.*,
    coalesce(search_id, page_id, user_id || concat(chr(31), epoch_us(timestamp), chr(31), query)) as page
from judged_views
left join shared_view_ids using (day, view_id)
