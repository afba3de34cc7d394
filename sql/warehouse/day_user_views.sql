-- One row per view whose user is one person, and not blocked. Only a clicked view has a `view_key`.
-- Without ids, a page may be logged bit by bit as the user scrolls. So the user's views of one query
-- are one page until a position (or else a job) comes again, or until half an hour's pause.
with of_users as materialized (
    select
        day, user_id, shown_at, job_id, position, query, context,
        is_clicked, is_clicked_same_day, if(is_clicked, view_key, null) as view_key,
        left_out is not null as is_flood,
        search_id is null and page is distinct from view_id as lacks_id
    from paged_views
    where user_id is not null and not is_shared(user_id) and left_out is distinct from 'blocked'
),

moments as (
    select
        day, user_id, query, shown_at, list_distinct(list(coalesce(position::varchar, job_id))) as places,
        shown_at > lag(shown_at) over (partition by day, user_id, query order by shown_at) + interval 30 minutes as is_late
    from of_users
    where lacks_id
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
),

starts as (
    select user_id, query, shown_at, min(shown_at) over (partition by day, user_id, query, visit, page) as started_at
    from numbered
    qualify started_at < shown_at
)

select views.* exclude (lacks_id) replace (if(lacks_id, coalesce(started_at, views.shown_at), views.shown_at) as shown_at)
from of_users as views
left join starts
    on starts.user_id = views.user_id and starts.shown_at = views.shown_at
    and starts.query is not distinct from views.query
