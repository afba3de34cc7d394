-- One row per clicked view, and per row of counts with clicks, which has no `timestamp`.
-- Applications are credited to these. `click` numbers the rows of a day by their content.
-- `applications` are those that the row's own column tells of.
with clicked as (
    select
        day, timestamp, job_id, view_id, search_id, user_id, actor, position, query, context, left_out,
        if(is_clicked_same_day, day, day + 1) as click_day,
        coalesce(clicked_at, click_day::timestamptz) as clicked_at,
        1 as clicks,
        (applied is true)::integer as applications
    from judged_views
    anti join logged_counts using (day, job_id)
    where is_clicked

    union all by name

    select
        day, job_id, position, query, context,
        day as click_day,
        day::timestamptz as clicked_at,
        sum(clicks) as clicks,
        coalesce(sum(applications), 0) as applications
    from standing_counts
    where clicks > 0
    group by day, job_id, position, query, context
)

select
    *,
    row_number() over (
        partition by day
        order by clicked_at, job_id, timestamp, view_id, search_id, position, query, context, left_out,
            applications, actor, user_id
    ) as click
from clicked
