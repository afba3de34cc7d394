-- One row per day, job, position, query and context. Those of a query are scored fastest together.
select job, day, position, query, context, views
from context_exposures
inner join numbered_jobs using (job_id)
order by query, job, day, position, context
