-- One row per row of counts that a later export or a later extraction stands in place of.
with counts as (
    select * replace (coalesce(epoch_us(extracted_at), 0) as extracted_at)
    from logged_counts
    join count_files using (source)
),

contested as (
    select day, source, part_row, job_id, position, query, segment, labels, extracted_at, export, breakdown
    from counts
    semi join (
        select day, job_id
        from counts
        group by day, job_id
        having min(export) < max(export) or min(extracted_at) < max(extracted_at)
    ) using (day, job_id)
),

-- The same thing was counted again.
recounted as (
    select
        *,
        rank() over (same_thing order by extracted_at desc, export desc) > 1 as is_recounted,
        min(export) over (same_thing order by export range between 1 following and unbounded following)
            as next_export
    from contested
    window same_thing as (partition by day, job_id, breakdown, position, query, segment, labels)
),

-- An export that counts anything again is a new version. It restates the whole of each job that it
-- has, in the segments that it has.
new_versions as (
    select distinct day, export, next_export
    from recounted
    where extracted_at = 0 and next_export is not null
),

outdated as (
    select older.day, older.source, older.part_row
    from contested as older
    join new_versions using (day, export)
    semi join contested as job
        on job.day = older.day and job.export = next_export and job.job_id = older.job_id
    semi join contested as part
        on part.day = older.day and part.export = next_export
        and part.segment is not distinct from older.segment
),

-- A report with other columns counts the same views in another way.
reports as (
    select day, job_id, breakdown, max(export) as export
    from contested
    group by day, job_id, breakdown
)

select day, source, part_row from recounted where is_recounted

union

select day, source, part_row from outdated

union

select day, source, part_row
from contested as older
semi join reports
    on reports.day = older.day and reports.job_id = older.job_id
    and reports.breakdown <> older.breakdown and reports.export > older.export
