-- One row per job and date that has a title by then. A partial row keeps each field that it leaves
-- out from the rows before it, back to the last whole row. Such a stretch of rows is a run.
with steps as materialized (
    select *, row_number() over so_far as step, count(*) filter (is_partial is not true) over so_far as run
    from dated_jobs
    window so_far as (partition by job_id order by day, part, updated_at nulls first, line rows unbounded preceding)
),

filled as materialized (
    select
        job_id, day, snapshot_day, updated_at, line, part, part_row, step, run, is_partial, fingerprint,
        last_value(nullif(title, '') ignore nulls) over so_far as title,
        last_value(columns(['description', 'industry', 'state', 'employer', 'posted_at', 'closed_at', 'bid']) ignore nulls)
            over so_far
    from steps
    left join stored_texts using (text_id)
    window so_far as (partition by job_id, run order by step)
    qualify step = max(step) over (partition by job_id, day)
),

given as materialized (
    select job_id, run, step, unnest(map_keys(extras)) as key, unnest(map_values(extras)) as value from steps
),

kept as (
    select job_id, filled.step, map(list(key order by key), list(value order by key)) as extras
    from filled
    join (select distinct job_id, run, key from given) using (job_id, run)
    asof join given using (job_id, run, key, step)
    group by job_id, filled.step
),

completed as (
    select
        filled.* exclude (step, run) replace (coalesce(title, '') as title),
        coalesce(extras, map {}) as extras,
        md5_64(concat(title, chr(31), description)) as text_id
    from filled
    left join kept using (job_id, step)
    where title is not null or is_partial is not true
)

select * exclude (is_partial) replace (if(is_partial, fingerprint_of(completed), fingerprint) as fingerprint)
from completed
