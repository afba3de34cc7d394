-- One row per view of one day whose user is one person, and not blocked.
-- `shown_at` is the time of its page's first view. Only a clicked view has a `view_key`.
-- Without ids, a page may be logged bit by bit as the user scrolls. So the user's views of one query
-- are one page until a position (or else a job) comes again, or until half an hour's pause.
with pages as (
    select
        page, min(timestamp) as moment, min(user_id) as user_id, min(query) as query,
        list_distinct(
            list(coalesce(position::varchar, job_id)) filter (search_id is null and page is distinct from view_id)
        ) as places
    from paged_views
    where page is not null
    group by page
),

paused as (
    select *, moment > lag(moment) over (partition by user_id, query order by moment) + interval 30 minutes as is_late
    from pages
    where places is not null
),

visits as (
    select *, count(*) filter (is_late) over (partition by user_id, query order by moment) as visit
    from paused
),

showings as (
    select *, row_number() over (partition by user_id, query, visit, place order by moment) as showing
    from (select * exclude (places), unnest(places) as place from visits)
),

numbered as (
    select distinct page, moment, user_id, query, visit,
        max(showing) over (partition by user_id, query, visit order by moment) as number
    from showings
),

starts as (
    select page, min(moment) over (partition by user_id, query, visit, number) as shown_at from numbered

    union all

    select page, moment from pages where places is null
)

select
    day, user_id, coalesce(shown_at, timestamp) as shown_at, job_id, position, query, context,
    is_clicked, is_clicked_same_day, if(is_clicked, view_key, null) as view_key,
    left_out is not null as is_flood
from paged_views
left join starts using (page)
where user_id is not null and not is_shared(user_id) and left_out is distinct from 'blocked'
