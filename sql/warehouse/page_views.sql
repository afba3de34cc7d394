-- One row per view on a page of results. A page is a search_id; else a view_id that several jobs
-- share; else one user's views of one moment and query. A page with a flood's view on it is left out.
with paged as not materialized (
    select
        day,
        coalesce(
            search_id,
            page_id,
            user_id || concat(chr(31), epoch_us(timestamp), chr(31), query)
        ) as page,
        job_id, position, query, context, user_id, variant, left_out,
        if(day = getvariable('last_day'), is_clicked_same_day, is_clicked) as clicked
    from judged_views
    left join shared_view_ids using (day, view_id)
)

select day, page as search_id, job_id, position, query, context, user_id, variant, clicked
from paged
anti join (from paged where left_out is not null) using (day, page)
where page is not null
