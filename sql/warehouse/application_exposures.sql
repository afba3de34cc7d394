-- One row per day of the view, job, position, query, context and days until the application.
select
    view_day as day, job_id, position, query, named_context(context) as context,
    (credits.day - view_day)::integer as delay,
    sum(applications)::bigint as applications
from stored.credits
where applications > 0 and left_out is null and list_contains(getvariable('included_days')::date[], view_day)
group by all
