-- One row per ad on a sample of $most_pages clicked pages. No order wins a click on the others.
with sampled as (
    select
        row_number() over (order by md5(search_id), query) - 1 as page,
        search_id,
        query
    from page_totals
    where positions > 1 and clicks > 0
    qualify page < $most_pages
)

select
    sampled.page,
    pages.day,
    pages.job_id,
    pages.position,
    pages.query,
    pages.context,
    pages.clicked
from pages
inner join sampled
    on pages.search_id = sampled.search_id and pages.query is not distinct from sampled.query
where pages.position is not null
order by sampled.page, pages.position, pages.job_id
