-- One row per ad on a sample of the engine's pages: up to $most_pages with a click, and as many
-- without. `weight` is the number of pages that a page stands for.
with usable as (
    select page_views.*, has_click, arm
    from page_views
    inner join page_totals on key = hash(search_id, query)
    where has_positions and is_by_engine
),

sampled as (
    select
        row_number() over (order by md5(search_id), query) as page,
        search_id,
        query,
        greatest(count(*) over (partition by has_click) / $most_pages, 1) as weight
    from (select distinct search_id, query, has_click from usable)
    qualify row_number() over (partition by has_click order by md5(search_id), query) <= $most_pages
)

select
    page,
    day,
    job_id,
    min(position) as position,
    sampled.query,
    named_context(min(context)) as context,
    bool_or(clicked) as clicked,
    bool_or(applied) as applied,
    min(user_id) as user_id,
    md5_64(coalesce(min(user_id), concat(day, ' ', page))) as visitor,
    coalesce(min(arm), '') as arm,
    min(weight) as weight
from usable as shown
inner join sampled on shown.search_id = sampled.search_id and shown.query is not distinct from sampled.query
group by page, day, job_id, sampled.query
having min(position) is not null
order by page, min(position), job_id
