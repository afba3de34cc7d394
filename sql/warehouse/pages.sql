-- One row per page of results and job on it. A page is a search_id; else a view_id that several jobs
-- share; else one user's views of one moment and query. A page with a flood's view on it is left out.
with page_ids as (
    select day, view_id, view_id as page_id
    from logged_views
    where search_id is null and view_id is not null
    group by day, view_id
    having min(job_id) < max(job_id)
),

paged as (
    select
        day,
        coalesce(
            search_id,
            page_id,
            md5(user_id || concat(chr(31), epoch_us(timestamp), chr(31), query))
        ) as page,
        timestamp, job_id, position, query, context, left_out,
        if(day = getvariable('last_day'), is_clicked_same_day, is_clicked) as clicked
    from judged_views
    left join page_ids using (day, view_id)
    where page is not null
),

shown as (
    select
        day,
        page,
        job_id,
        min(timestamp) as timestamp,
        min(position) as position,
        min(query) as query,
        min(context) as context,
        bool_or(clicked) as clicked
    from paged
    anti join (from paged where left_out is not null) using (day, page)
    group by day, page, job_id
)

select day, timestamp, page as search_id, job_id, position, query, named_context(context) as context, clicked
from shown
