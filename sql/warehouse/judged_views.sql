-- One row per view that counts. `left_out` says why no model may learn from it, if that is so.
-- A stand-in for a forgotten user is nobody again. `view_key` is as in applied_views.sql.
select
    views.* replace (
        if(starts_with(views.user_id, '(forgotten)'), null, views.user_id) as user_id,
        if(starts_with(views.actor, '(forgotten)'), null, views.actor) as actor
    ),
    hash(
        views.day, timestamp, views.job_id, view_id, search_id,
        if(starts_with(views.user_id, '(forgotten)'), null, views.user_id), position, query
    ) as view_key,
    case
        when list_contains(getvariable('blocked_users')::varchar[], views.actor) then 'blocked'
        when whole_days.actor is not null or single_jobs.actor is not null then 'flood'
    end as left_out
from credited_views as views
left join (from floods where job_id is null) as whole_days
    on whole_days.day = views.day and whole_days.actor = views.actor
left join floods as single_jobs
    on single_jobs.day = views.day and single_jobs.actor = views.actor
    and single_jobs.job_id = views.job_id
