-- One row per day, job, position and query of the window. Rows without context are that already.
select day, job_id, position, query, views, clicks
from window_rows
where not list_contains(getvariable('days_with_context')::date[], day)

union all

select day, job_id, position, query, sum(views)::bigint, sum(clicks)::bigint
from window_rows
where list_contains(getvariable('days_with_context')::date[], day)
group by day, job_id, position, query
