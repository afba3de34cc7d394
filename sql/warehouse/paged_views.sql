-- One row per view that counts, with its page of results, if it has one. A page is a search_id; else
-- a view_id that several jobs share; else one user's views of one moment and query.
-- `page_shown_at` is the time of the first view of a page with an id.
select
    judged_views.*,
    coalesce(page_id, user_id || concat(chr(31), epoch_us(timestamp), chr(31), query)) as page,
    named_pages.shown_at as page_shown_at
from judged_views
left join named_pages
    on named_pages.day = judged_views.day and page_id = coalesce(search_id, view_id)
    and is_search = (search_id is not null)
