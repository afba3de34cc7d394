-- One row per job that stands otherwise on the last day than in `night_jobs`, the jobs of a
-- published window. `job` is its row there. A job is active as in window_versions.sql, but none
-- drops out for its age before the next run. A job that has only closed needs no rating.
with versions as (
    select
        job_id, posted_at, closed_at,
        hash(text_id, industry, state, employer, posted_at, bid, extras) as content
    from job_history
    where valid_from <= getvariable('last_day')
        and (valid_to is null or valid_to > getvariable('last_day'))
),

night as (
    select
        job_id, job, is_active as was_active, views > 0 as was_viewed, text_id is null as had_no_row,
        hash(text_id, industry, state, employer, posted_at, bid, extras) as former_content
    from night_jobs
),

viewed as (
    select distinct job_id, true as is_viewed
    from (from included_exposures union all by name from excluded_exposures)
    where views > 0 and left_out is null
),

judged as (
    select
        job_id,
        job,
        coalesce(was_active, false) as was_open,
        coalesce(
            (closed_at is null or closed_at > getvariable('last_day')) and (
                is_viewed or was_viewed or (was_active and had_no_row) or content is not null and (
                    was_active or posted_at is null
                    or posted_at between getvariable('first_posted') and getvariable('last_day')
                )
            ),
            false
        ) as is_active,
        case
            when job is null then is_active or is_viewed is not null
            when content is null then not had_no_row
            else content <> former_content
        end or (is_active and not was_open) as needs_rating
    from versions
    full join night using (job_id)
    full join viewed using (job_id)
)

select job_id, job, was_open, is_active, needs_rating
from judged
where needs_rating or is_active <> was_open
