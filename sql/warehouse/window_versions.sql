-- One row per job that is active or has exposures in the window: its version on the last day,
-- and its totals.
-- Active: not closed, and viewed or posted within the window, or without a posting date.
with viewed as (
    select job_id, sum(views)::bigint as views, sum(clicks)::bigint as clicks
    from (
        select job_id, views, clicks from exposures
        union all
        select job_id, 0, 0 from excluded_exposures where views > 0 and left_out is null
    )
    group by job_id
),

versions as (
    select job_id, text_id, industry, state, employer, posted_at, closed_at, bid, extras, fingerprint
    from job_history
    where valid_from <= getvariable('last_day')
        and (valid_to is null or valid_to > getvariable('last_day'))
),

judged as (
    select
        *,
        (closed_at is null or closed_at > getvariable('last_day'))
        and (
            views is not null
            or posted_at is null
            or posted_at between getvariable('first_day') and getvariable('last_day')
        ) as is_active
    from versions
    full join viewed using (job_id)
)

select * exclude (closed_at) replace (coalesce(views, 0) as views, coalesce(clicks, 0) as clicks)
from judged
where is_active or views > 0
