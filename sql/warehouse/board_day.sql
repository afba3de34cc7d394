-- One row: the newest day up to `today` of which anything is loaded. `logged_day` is that of the
-- logs. A closing date may be a plan, so it counts only if nothing else can date the change, and
-- only for the next day.
with newest as (
    select greatest(max(valid_from), getvariable('logged_day')) as day
    from job_history
    where valid_from <= getvariable('today')
)

select least(getvariable('today'), day + (getvariable('has_undated_files') and exists (
    from job_history
    where valid_to is null and closed_at = newest.day + 1
        and valid_from <= coalesce(posted_at, date '0001-01-01')
))::integer)
from newest
