-- One row per logged click, with the view that it names: by view_id and job, else by search_id and
-- job, else by a view_id that only one job has. The view is of the click's day, else of the day before.
with candidates as (
    select day, timestamp, job_id, view_id, search_id, user_id, position,
        {'day': day, 'file': file, 'part_row': part_row} as view
    from nearby_views
    where view_id in (select view_id from logged_clicks)
        or search_id in (select search_id from logged_clicks)
    -- Of duplicates, the row that duplicate_views leaves.
    qualify row_number() over (
        partition by day, coalesce(view_id, search_id), job_id
        order by applied is true desc, clicked is true desc, query is null, timestamp, position, query, user_id, context,
            search_id, variant, file, part_row
    ) = 1
),

by_search as (
    select day, search_id, job_id, arg_min(view, (timestamp, position, view_id)) as view
    from candidates
    where search_id is not null
    group by day, search_id, job_id
),

by_id_alone as (
    select day, view_id, any_value(view) as view
    from candidates
    group by day, view_id
    having count(*) = 1
),

tried as (
    select clicks.*, clicks.day - days_back as view_day, days_back
    from logged_clicks as clicks, (values (0), (1)) as tries(days_back)
),

found as (
    select
        tried.*,
        coalesce(by_id.view, by_search.view, by_id_alone.view) as view,
        case
            when by_id.view is not null then 0
            when by_search.view is not null then 2
            when by_id_alone.view is not null then 4
            else 6
        end + days_back as preference
    from tried
    left join candidates as by_id
        on by_id.day = view_day and by_id.view_id = tried.view_id and by_id.job_id = tried.job_id
    left join by_search
        on by_search.day = view_day and by_search.search_id = tried.search_id
        and by_search.job_id = tried.job_id
    left join by_id_alone on by_id_alone.day = view_day and by_id_alone.view_id = tried.view_id
),

best as (
    select day, file, part_row, arg_min(view, preference) as view
    from found
    where view is not null
    group by day, file, part_row
)

select
    clicks.day, clicks.timestamp, clicks.job_id, clicks.user_id, clicks.view_id, clicks.search_id, clicks.retry_id,
    best.view, candidates.user_id as viewer, candidates.job_id as viewed_job
from logged_clicks as clicks
left join best using (day, file, part_row)
left join candidates on candidates.view = best.view
