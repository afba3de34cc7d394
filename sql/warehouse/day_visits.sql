-- One row per day, variant and visitor, who is a user or else one search. `variant` is null for
-- pages that name several. A click earns the bid that its job had on the day.
-- `view_keys` are those of the clicked views, by which visits.sql finds later applications.
with pages as (
    select
        day,
        search_id,
        min(user_id) filter (not is_shared(user_id)) as user_id,
        if(min(lower(variant)) = max(lower(variant)), min(variant), null) as page_variant,
        count(*) filter (clicked) as clicks,
        coalesce(sum(bid) filter (clicked), 0) as revenue,
        list(view_key) filter (clicked) as view_keys
    from page_views
    left join (select job_id, bid, valid_from, valid_to from job_history where bid > 0) as bids
        on bids.job_id = page_views.job_id and valid_from <= day and day < coalesce(valid_to, 'infinity')
    group by day, search_id, query
    having count(variant) > 0
)

select
    day,
    page_variant as variant,
    md5_64(coalesce('user ' || user_id, concat('search ', day, search_id))) as visitor,
    user_id is not null as is_user,
    count(*) as pages,
    sum(clicks)::double as clicks,
    list_distinct(flatten(list(view_keys) filter (clicks > 0))) as view_keys,
    round(sum(revenue), 6) as revenue  -- the order of adding up changes the last digits
from pages
group by all
