-- One row per moment at which a user's page without an id goes on, with the time at which it started.
-- Such a page may be logged bit by bit as the user scrolls. So the user's views of one query are one
-- page until a position (or else a job) comes again, or until half an hour's pause.
with unnamed as not materialized (
    select day, user_id, query, timestamp as shown_at, position, job_id, hash(day, user_id, query) as search
    from logged_views
    anti join duplicate_views using (day, file, part_row)
    anti join named_pages on named_pages.day = logged_views.day and page_id = view_id and not is_search
    where search_id is null and user_id is not null and not is_shared(user_id)
),

soon_repeated as (
    -- Sorting two numbers is cheap, and leaves few whole rows. A collision only adds candidates.
    select search
    from unnamed
    window in_order as (order by search, shown_at)
    qualify search = lag(search) over in_order
        and epoch_us(shown_at) - lag(epoch_us(shown_at)) over in_order between 1 and 30 * 60e6
),

moments as (
    select
        day, user_id, query, shown_at, list_distinct(list(coalesce(position::varchar, job_id))) as places,
        shown_at > lag(shown_at) over (partition by day, user_id, query order by shown_at) + interval 30 minutes as is_late
    from unnamed
    semi join soon_repeated using (search)
    group by day, user_id, query, shown_at
),

visits as (
    select *, count(*) filter (is_late) over (partition by day, user_id, query order by shown_at) as visit
    from moments
),

showings as (
    select *, row_number() over (partition by day, user_id, query, visit, place order by shown_at) as showing
    from (select * exclude (places), unnest(places) as place from visits)
),

numbered as (
    select
        day, user_id, query, visit, shown_at,
        max(max(showing)) over (partition by day, user_id, query, visit order by shown_at) as page
    from showings
    group by day, user_id, query, visit, shown_at
)

select user_id, query, shown_at, min(shown_at) over (partition by day, user_id, query, visit, page) as started_at
from numbered
qualify started_at < shown_at
