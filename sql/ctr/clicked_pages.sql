-- One row per ad on a sample of $most_pages clicked pages. No order wins a click on the others.
with clicked_pages as (
    select *
    from page_views
    semi join (from page_totals where has_positions and has_click) on key = hash(search_id, query)
),

sampled as (
    select
        row_number() over (order by md5(search_id), query) - 1 as page,
        search_id,
        query
    from (select distinct search_id, query from clicked_pages)
    qualify page < $most_pages
)

select
    page,
    day,
    job_id,
    min(position) as position,
    sampled.query,
    named_context(min(context)) as context,
    bool_or(clicked) as clicked
from clicked_pages as shown
inner join sampled on shown.search_id = sampled.search_id and shown.query is not distinct from sampled.query
group by page, day, job_id, sampled.query
having min(position) is not null
order by page, min(position), job_id
