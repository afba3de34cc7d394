-- One row per view that counts. `left_out` says why no model may learn from it, if that is so.
select
    views.*,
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
